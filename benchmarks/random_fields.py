"""Stereo beside OpenCV's StereoSGBM, and cut-outs beside its grabCut, on one thread.

pip install opencv-python-headless
python -m benchmarks.random_fields
"""

import time
from functools import partial

import numpy as np
from PIL import Image
from scipy import ndimage
from threadpoolctl import threadpool_limits

import lecturekit as lk

H, W = 400, 600
DISPARITIES = 32
# The object's texture, the background, and the object's shape.
COMPOSITES = [
    ("chelsea", "coffee", "blob"),
    ("coffee", "astronaut", "horse"),
    ("astronaut", "chelsea", "blob"),
    ("chelsea", "astronaut", "horse"),
    ("coffee", "brick", "star"),
    ("astronaut", "coffee", "star"),
    ("coins", "camera", "blob"),
    ("coffee", "chelsea", "blob"),
    ("chelsea", "camera", "horse"),
    ("brick", "astronaut", "star"),
]


def photograph(name, h=H, w=W):
    image = Image.fromarray(np.uint8(255 * lk.data.image(name))).convert("RGB")
    return np.asarray(image.resize((w, h)))


def composite(front, back, shape, h=H, w=W):
    """One photograph over another with a soft edge, the true mask, and strokes on both."""
    y, x = np.mgrid[-1 : 1 : h * 1j, -1 : 1 : w * 1j]
    lobes, depth = (7, 0.25) if shape == "star" else (3, 0.1)
    mask = np.hypot(x, y) < 0.55 + depth * np.sin(lobes * np.arctan2(y, x))
    if shape == "horse":
        mask = photograph("horse", h, w)[..., 0] < 128
    alpha = ndimage.gaussian_filter(mask.astype(float), 0.7)[..., None]
    image = np.uint8(alpha * photograph(front, h, w) + (1 - alpha) * photograph(back, h, w))
    cross = (np.abs(y + 0.15) < 0.015) | (np.abs(x + 0.1) < 0.01)
    frame = np.abs(np.maximum(np.abs(x), np.abs(y)) - 0.88) < 0.012
    scribbles = np.full((h, w), -1)
    scribbles[cross & ndimage.binary_erosion(mask, iterations=h // 40)] = 1
    scribbles[frame & ~ndimage.binary_dilation(mask, iterations=h // 40)] = 0
    return image, mask, scribbles


def generated_pair(front, back, h=250, w=370):
    """A slanted disc before a sloping wall, with noise and unequal exposure, and the truth."""
    rng, (y, x) = np.random.default_rng(0), np.indices((h, w), float)

    def view(shift):
        # A layer's disparity is a + b x in the left image, so x = (x' + a) / (1 − b) in the right.
        near, far = (x + shift * 18) / (1 - shift * 0.02), x + shift * (4 + 8 * y / h)
        disc = np.hypot(y - h / 2, near - w / 2) < h / 3
        layers = [
            ndimage.map_coordinates(photograph(name, h, w + 40).mean(axis=2), [y, at], order=1)
            for name, at in [(front, near), (back, far)]
        ]
        seen = (1 - 0.1 * shift) * np.where(disc, *layers) + rng.normal(0, 1.5, (h, w))
        return np.uint8(seen.clip(0, 255)), np.where(disc, 18 + 0.02 * x, 4 + 8 * y / h)

    (left, truth), (right, _) = view(0), view(1)
    return left, right, truth


def share_wrong(disparity, truth):
    """The share of known pixels that are more than 1 off, leaving out the leftmost columns."""
    errors = np.abs(disparity - truth)[:, DISPARITIES:]
    return np.mean(errors[np.isfinite(errors)] > 1)


def timed(job, repeats=2):
    best = np.inf
    for _ in range(repeats):
        started = time.process_time()
        result = job()
        best = min(best, time.process_time() - started)
    return result, best


def row(name, ours, our_time, theirs, their_time):
    print(f"{name:34}{ours:8.2%}{our_time:7.2f} s  beside{theirs:8.2%}{their_time:7.2f} s")


def compare_stereo(cv2):
    left, right, truth = lk.data.stereo_pair()
    pairs = {"motorcycle": (*(np.uint8(np.round(255 * x)) for x in (left, right)), truth)}
    for names in [("chelsea", "brick"), ("coins", "coffee"), ("astronaut", "camera")]:
        pairs[" before ".join(names)] = generated_pair(*names)
    for name, (left, right, truth) in pairs.items():
        area = 9 * (3 if left.ndim == 3 else 1)
        peer = cv2.StereoSGBM_create(0, DISPARITIES, 3, P1=8 * area, P2=32 * area)
        ours, our_time = timed(partial(lk.stereo, left, right, DISPARITIES - 1))
        theirs, their_time = timed(partial(peer.compute, left, right))
        errors = share_wrong(ours.disparity, truth), share_wrong(theirs / 16, truth)
        row(name, errors[0], our_time, errors[1], their_time)


def grab_cut(cv2, image, scribbles):
    """Five iterations. Unmarked pixels start with the label of the nearest stroke."""
    nearest = ndimage.distance_transform_edt(scribbles < 0, None, False, True)
    mask = np.uint8(np.where(scribbles < 0, 2 + scribbles[tuple(nearest)], scribbles))
    cv2.setRNGSeed(0)
    cv2.grabCut(image, mask, None, None, None, 5, cv2.GC_INIT_WITH_MASK)
    return mask % 2


def compare_cut_outs(cv2):
    rows = []
    for names in COMPOSITES:
        image, mask, scribbles = composite(*names)
        ours, our_time = timed(partial(lk.segment_image, image, 2, scribbles=scribbles, rng=0))
        theirs, their_time = timed(partial(grab_cut, cv2, image, scribbles), repeats=1)
        rows.append([np.mean(ours.labels != mask), our_time, np.mean(theirs != mask), their_time])
        row("{} on {}, {}".format(*names), *rows[-1])
    row("mean", *np.mean(rows, axis=0))
    row("median", *np.median(rows, axis=0))


def main():
    import cv2

    cv2.setNumThreads(1)
    with threadpool_limits(1):
        print("Pixels more than 1 off, and CPU time, beside StereoSGBM")
        compare_stereo(cv2)
        print("Pixels with the wrong label, and CPU time, beside grabCut")
        compare_cut_outs(cv2)


if __name__ == "__main__":
    main()
