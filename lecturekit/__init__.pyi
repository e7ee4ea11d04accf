from .inference.ascent import Fit as Fit
from .inference.kmeans import kmeans as kmeans
from .inference.mixture import GaussianMixture as GaussianMixture
from .inference.mixture_em import fit_mixture as fit_mixture
from .inference.mixture_prior import MixturePrior as MixturePrior
from .inference.segmentation import segment_image as segment_image
