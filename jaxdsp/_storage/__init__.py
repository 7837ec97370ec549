"""Files and folders, on this machine or in a store that fsspec reaches."""

from jaxdsp._storage.locate import Options, locate
from jaxdsp._storage.location import Location, Stamp, raise_error
