"""Random-access sources for Grain, or for any loader that indexes a sequence.

They never start JAX, so they are safe in forked and in spawned workers.
"""

from jaxdsp._corpus.audio import AudioSource
from jaxdsp._corpus.batches import BucketedBatches
from jaxdsp._corpus.features import FeatureSource
from jaxdsp._corpus.segment import Segment

__all__ = ["AudioSource", "BucketedBatches", "FeatureSource", "Segment"]
