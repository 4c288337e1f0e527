"""The terms that add up to the linear predictor. Each kind is one class, in a file of its own.

term            what every kind offers: its basis, penalty, derivatives, table and panel
spline_term     what smooths and ridge terms share, with `basis` and `splines`
predictor       a sum of terms, with `jacobian`
"""

import pkgutil
from importlib import import_module

# A kind makes itself known when its class is defined.
for _module in pkgutil.iter_modules(__path__):
    import_module(f"{__name__}.{_module.name}")
