"""The kinds of model that can be stored as data, and so promoted. Each is one module here, named as it is stored.

A model file whose estimator suits none of them is a baseline, which is compared but not stored.
"""

from importlib import import_module
from pkgutil import iter_modules

from wardrisk.errors import InputError
from wardrisk.settings.model import Recipe
from wardrisk.training.kind import ModelKind


def kind_named(name: str) -> type[ModelKind]:
    """Import one kind alone, so that scoring loads only the libraries that its model needs."""
    if name not in _names():
        raise InputError(f"This wardrisk has no kind of model named {name!r}. Upgrade wardrisk.")
    module = import_module(f"{__name__}.{name}")
    return next(kind for kind in ModelKind.__subclasses__() if kind.__module__ == module.__name__)


def kind_of(recipe: Recipe, estimator: object) -> type[ModelKind] | None:
    """Return the kind that can store this recipe's estimator, or None for a baseline."""
    classes = {ancestor.__name__ for ancestor in type(estimator).__mro__}
    kinds = map(kind_named, _names())
    return next((kind for kind in kinds if kind.estimator in classes and recipe.encoding in kind.encodings), None)


def _names() -> list[str]:
    return [module.name for module in iter_modules(__path__)]
