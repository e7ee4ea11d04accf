"""A minimum cut with real capacities, from SciPy's maximum flow, which takes 32-bit integers.

A round sends the flow that the capacities allow when they are rounded down. What is left across its
cut bounds the flow still to be sent, so an arc with more room than that is in no minimum cut. This
settles most nodes. The next round works on the others in a finer unit, until nothing is left.
"""

import math
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array
from scipy.sparse.csgraph import breadth_first_order, maximum_flow

from lecturekit.support.arrays import Array

Mask: TypeAlias = NDArray[np.bool_]

# An arc's capacity and its reverse's must add up to less than 2³¹.
BITS = 29
# Settling nodes by their own arcs is repeated while it removes this share of them.
WORTHWHILE = 0.05


class Graph(NamedTuple):
    """A positive gain is an arc from the source, and a negative one is an arc to the sink."""

    nodes: NDArray[np.intp]  # their numbers in the first graph
    gain: Array
    tail: NDArray[np.int32]
    head: NDArray[np.int32]
    capacity: Array


def minimum_cut(gain: Array, across: Array, down: Array) -> Mask:
    """The x (h, w) that maximises Σᵢ gainᵢ xᵢ − Σ wᵢⱼ [xᵢ ≠ xⱼ]. In a tie, xᵢ is false.

    `across` (h, w − 1) and `down` (h − 1, w) hold the w ≥ 0. A gain may be infinite.
    """
    index = np.arange(gain.size, dtype=np.int32).reshape(gain.shape)
    free = np.isfinite(gain)  # an edge between two fixed pixels changes nothing
    a, d = (across > 0) & (free[:, :-1] | free[:, 1:]), (down > 0) & (free[:-1] | free[1:])
    i, j = np.r_[index[:, :-1][a], index[:-1][d]], np.r_[index[:, 1:][a], index[1:][d]]
    w = np.r_[across[a], down[d]]
    graph = Graph(np.arange(gain.size), gain.ravel(), np.r_[i, j], np.r_[j, i], np.r_[w, w])
    x, bound = np.zeros(gain.size, bool), math.inf
    while True:
        graph = _without_obvious(graph, x)
        supply, demand = graph.gain.clip(min=0), (-graph.gain).clip(min=0)
        bound = min(bound, supply.sum(), demand.sum())
        if bound > 0:
            graph, bound = _send_flow(graph, bound)
        source_side = _reached(graph, 2 * bound)
        if bound == 0:
            x[graph.nodes[source_side]] = True
            return x.reshape(gain.shape)
        reverse = graph._replace(gain=-graph.gain, tail=graph.head, head=graph.tail)
        graph = _settle(graph, source_side, _reached(reverse, 2 * bound), x)


def _without_obvious(graph: Graph, x: Mask) -> Graph:
    """Settle the nodes whose gain outweighs all their arcs."""
    while n := len(graph.nodes):
        leaving = np.bincount(graph.tail, graph.capacity, n)
        entering = np.bincount(graph.head, graph.capacity, n)
        graph = _settle(graph, graph.gain > leaving, -graph.gain > entering, x)
        if len(graph.nodes) > (1 - WORTHWHILE) * n:
            break
    return graph


def _settle(graph: Graph, source_side: Mask, sink_side: Mask, x: Mask) -> Graph:
    """Merge these nodes with the source and the sink, and record them in x."""
    nodes, gain, tail, head, capacity = graph
    x[nodes[source_side]] = True
    fed, drained = source_side[tail], sink_side[head]
    gain = gain + (
        np.bincount(head[fed], capacity[fed], len(nodes))
        - np.bincount(tail[drained], capacity[drained], len(nodes))
    )
    stays = ~(source_side | sink_side)
    number, arcs = np.cumsum(stays, dtype=np.int32) - 1, stays[tail] & stays[head]
    return Graph(nodes[stays], gain[stays], number[tail[arcs]], number[head[arcs]], capacity[arcs])


def _send_flow(graph: Graph, bound: float) -> tuple[Graph, float]:
    """The residual graph after one round, and a new bound on the flow still to be sent."""
    nodes, gain, tail, head, capacity = graph
    n = source = len(nodes)
    sink, each = n + 1, np.arange(n, dtype=np.int32)
    real = np.minimum(np.r_[capacity, np.abs(gain)], 2 * bound)
    exponent = math.frexp(real.max())[1] - BITS  # a unit that is a power of 2 subtracts exactly
    whole = np.ldexp(real, -exponent).astype(np.int32)
    ends = (
        np.r_[tail, np.where(gain > 0, source, each)],
        np.r_[head, np.where(gain > 0, each, sink)],
    )
    flows = maximum_flow(csr_array((whole, ends), shape=(n + 2, n + 2)), source, sink).flow
    flow = np.ldexp(flows[tail, head].astype(float), exponent) if len(tail) else capacity
    gain, capacity = gain - np.bincount(tail, flow, n), capacity - flow
    graph = Graph(nodes, gain, tail, head, capacity)
    side = _reached(graph, np.nextafter(math.ldexp(1, exponent), 0))
    left = capacity[side[tail] & ~side[head]].sum() + np.where(side, -gain, gain).clip(min=0).sum()
    return graph, float(left)


def _reached(graph: Graph, least: float) -> Mask:
    """The nodes that the source reaches along arcs whose capacity is above `least`."""
    n, wide = len(graph.nodes), graph.capacity > least
    first = np.flatnonzero(graph.gain > least)
    ends = np.r_[graph.tail[wide], np.full(len(first), n)], np.r_[graph.head[wide], first]
    arcs = csr_array((np.ones(len(ends[0])), ends), shape=(n + 1, n + 1))
    reached = np.zeros(n + 1, bool)
    reached[breadth_first_order(arcs, n, return_predecessors=False)] = True
    return reached[:n]
