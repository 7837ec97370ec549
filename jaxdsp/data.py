"""Corpora: sources for Grain or any loader that indexes a sequence, and extracting their features.

The sources never start JAX, so they are safe in forked and in spawned workers.
"""

from jaxdsp._corpus.audio import AudioSource
from jaxdsp._corpus.batches import BucketedBatches
from jaxdsp._corpus.features import FeatureSource
from jaxdsp._extraction.extract import extract
from jaxdsp._extraction.report import Report
from jaxdsp._inputs.segment import Segment

__all__ = ["AudioSource", "BucketedBatches", "FeatureSource", "Report", "Segment", "extract"]
