"""Every imported package is declared, and the few private interfaces in use still do what wardrisk needs."""

import ast
import re
import runpy
import sys
import tomllib
from importlib.metadata import packages_distributions

import numpy as np
import pandas as pd
import pytest
from joblib import Parallel, ParallelBackendBase, delayed
from numba import TypingError, njit

from tests.workspace import ROOT
from wardrisk.models.network import compiled, encoding

PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]


def normalised(name):
    return re.sub(r"[-_.]+", "-", name).lower()


def declared(*extras):
    """The packages that the project and these extras require. `dask[distributed]` names two."""
    requirements = PROJECT["dependencies"] + [line for e in extras for line in PROJECT["optional-dependencies"][e]]
    return {normalised(name) for line in requirements for name in re.findall(r"(?:^|\[)([\w.-]+)", line)}


def imported(folder):
    modules = set()
    for path in folder.rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import):
                modules |= {alias.name for alias in node.names}
            elif isinstance(node, ast.ImportFrom) and not node.level:
                modules.add(node.module)
    own = {"wardrisk", "tests", "benchmarks", *(path.stem for path in folder.glob("*.py"))}
    return {module.partition(".")[0] for module in modules} - sys.stdlib_module_names - own


@pytest.mark.parametrize("folder", ["src", "tests"])
def test_every_imported_package_is_declared(folder):
    extras = [extra for extra in PROJECT["optional-dependencies"] if extra != "dev" or folder == "tests"]
    providers, allowed = packages_distributions(), declared(*extras)

    undeclared = [
        module
        for module in sorted(imported(ROOT / folder))
        if not allowed & set(map(normalised, providers.get(module, [module])))
    ]

    assert undeclared == []


def test_numba_compiles_a_cached_kernel_again_when_another_file_of_kernels_changes(tmp_path, monkeypatch):
    script = tmp_path / "doubling.py"
    script.write_text(
        "from wardrisk.models.network.compiled import kernel\n@kernel\ndef double(x):\n    return 2 * x\n"
    )

    def came_from_the_cache():
        double = runpy.run_path(str(script), run_name=__name__)["double"]
        assert double(21) == 42
        return bool(double.stats.cache_hits)

    assert not came_from_the_cache()
    assert came_from_the_cache()
    monkeypatch.setattr(compiled, "_SOURCES", b"another hash")
    assert not came_from_the_cache()


def test_numba_compiles_kernels_without_reference_counts():
    """Without them a kernel cannot allocate, which shows that numba still honours the option."""

    def allocate():
        return np.empty(3).size

    assert njit(allocate)() == 3
    with pytest.raises(TypingError):
        compiled.subroutine(allocate).compile(())


def test_pandas_gives_each_columns_own_array_in_order():
    frame = pd.DataFrame({"a": [1, 2], "b": pd.Categorical(["x", None]), "c": [True, False], "d": [3, 4]})

    columns = encoding._columns(frame)

    assert [type(column) for column in columns] == [np.ndarray, pd.Categorical, np.ndarray, np.ndarray]
    assert [column[0] for column in columns] == [1, "x", True, 3]


def test_joblib_hands_a_backend_one_call_whose_arguments_can_be_taken_apart():
    from wardrisk.training.cluster import only_call

    class Recording(ParallelBackendBase):
        supports_retrieve_callback = True

        def effective_n_jobs(self, n_jobs):
            return 2

        def submit(self, func, callback):
            callback([only_call(func)])

        def retrieve_result_callback(self, out):
            return out

    calls = Parallel(backend=Recording(nesting_level=0), n_jobs=2)(delayed(round)(n, ndigits=1) for n in range(9))

    assert calls == [(round, (n,), {"ndigits": 1}) for n in range(9)]
