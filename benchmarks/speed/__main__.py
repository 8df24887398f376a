"""Time every feature beside its peers: `python -m benchmarks.speed [part ...]`."""

from ..report import run_parts
from . import cran, forests, interfaces, methods

PARTS = {
    "cran": cran.against_cran,
    "forests": forests.fitting,
    "prediction": forests.prediction,
    "cores": forests.two_cores,
    "memory": forests.memory,
    "startup": interfaces.startup,
    "methods": methods.beside_peers,
    "scaling": methods.autostack_scaling,
    "interfaces": interfaces.three_interfaces,
    "files": interfaces.files,
}

if __name__ == "__main__":
    run_parts(PARTS, __doc__)
