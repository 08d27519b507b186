"""A call as Python source that needs pgmpy alone."""

import sys
from collections import Counter
from collections.abc import Iterable, Mapping
from inspect import isfunction, ismodule
from math import isfinite
from typing import Any

import pandas as pd

from pgmext.core import printable
from pgmext.crosscheck.calls import Call, RoundTrip
from pgmext.crosscheck.copies import FactorCopy, ModelCopy, Recipe, leading


def script_of(call: Call, answer: Any, comments: Iterable[str]) -> str:
    """A program that makes the call and prints its answer, which is of the kind of `answer`."""
    writer = ScriptWriter()
    receiver = writer.source(call.receiver)
    if not receiver.isidentifier():
        name = "factor" if isinstance(call.receiver, FactorCopy) else "engine"
        receiver = writer.assign(name, receiver)
    options = dict(call.arguments)
    result = writer.call(f"{receiver}.{call.method}", options.pop("*", ()), options)
    stored = [f"{receiver}.{name}" for name in call.judge.stored.split()]
    if isinstance(call, RoundTrip):
        stored = [writer.call(f"{receiver}.load", [], options)]
    if stored or (call["inplace"] and hasattr(answer, "kind")):
        writer.lines.append(result)
        result = ", ".join(stored) or receiver
    imports = sorted(writer.imports, key=lambda line: (line.startswith("from"), line))
    remarks = [f"# {printable(comment)}" for comment in comments]
    ending = [f"answer = {result}", _printing(answer), *remarks]
    return "\n".join([*imports, "", *writer.lines, *ending])


def _printing(answer: Any, name: str = "answer") -> str:
    """pgmpy prints four decimals of a factor, and none of a model."""
    match answer:
        case FactorCopy():
            return f"print({name}.state_names, {name}.values.tolist())"
        case ModelCopy(factors=[FactorCopy(), *_]):
            attribute = "cpds" if answer.is_directed else "factors"
            return _printing(answer.factors, f"{name}.{attribute}")
        case ModelCopy():
            return f"print({name}.nodes, {name}.edges)"
        case dict() if any(isinstance(part, FactorCopy) for part in answer.values()):
            return _printing(list(answer.values()), f"{name}.values()")
        case [FactorCopy(), *_]:
            return f"for factor in {name}:\n    {_printing(answer[0], 'factor')}"
    return f"print({name})"


class ScriptWriter:
    """Lines of Python and the imports that they need. Users' labels enter only as literals."""

    def __init__(self) -> None:
        self.imports: set[str] = set()
        self.lines: list[str] = []
        self.uses = Counter[str]()  # of each variable's name

    def assign(self, name: str, source: str) -> str:
        self.uses[name] += 1
        name += str(self.uses[name]) if self.uses[name] > 1 else ""
        self.lines.append(f"{name} = {source}")
        return name

    def call(self, function: str, args: Iterable[Any], options: Mapping[str, Any]) -> str:
        parts = list(map(self.source, args))
        parts += [f"{key}={self.source(value)}" for key, value in options.items()]
        if function.endswith(("add_cpds", "add_factors")):
            return "\n".join([f"{function}(", *(f"    {part}," for part in parts), ")"])
        return f"{function}({', '.join(parts)})"

    def source(self, value: Any) -> str:
        """An expression for `value`. A label of a kind that has no literal becomes its text."""
        match value:
            case FactorCopy():
                return self.source(value.recipe)
            case ModelCopy():
                return self._made(value.recipe, "model")
            case Recipe():
                return self._made(value, "engine")
            case pd.DataFrame():
                return self._frame(value)
            case _ if isinstance(value, type) or ismodule(value) or isfunction(value):
                return self._imported(value)
            case _ if hasattr(value, "get_params"):  # a learner of scikit-learn's
                return self.source(Recipe(type(value), (), value.get_params(deep=False)))
            case _ if hasattr(value, "tolist"):  # numpy's and pandas' values
                return self.source(value.tolist())
            case float() if not isfinite(value):
                return f"float('{value}')"
            case _ if value is None or type(value) in (bool, int, float):
                return repr(value)
            case list():
                return f"[{', '.join(map(self.source, value))}]"
            case tuple():
                return f"({', '.join(map(self.source, value))}{',' * (len(value) == 1)})"
            case set() | frozenset():
                return f"{type(value).__name__}({self.source(sorted(value, key=repr))})"
            case Mapping():
                pairs = (f"{self.source(key)}: {self.source(x)}" for key, x in value.items())
                return f"{{{', '.join(pairs)}}}"
        return repr(str(value))

    def _made(self, recipe: Recipe, name: str) -> str:
        source = self.call(self._imported(recipe.kind), *leading(recipe.args, recipe.settings))
        if not recipe.steps:
            return source
        name = self.assign(name, source)
        for method, args, options in recipe.steps:
            self.lines.append(self.call(f"{name}.{method}", args, options))
        return name

    def _frame(self, data: Any) -> str:
        self.imports.add("import pandas as pd")
        lines = []
        for name, column in data.items():
            cells = self.source(column.astype(object).where(column.notna(), None))
            cells = f"pd.Categorical({cells})" if column.dtype == "category" else cells
            lines.append(f"    {self.source(name)}: {cells},")
        flat = ".pipe(lambda data: data.set_axis(data.columns.to_flat_index(), axis=1))"
        tuples = any(isinstance(name, tuple) for name in data.columns)
        index = "" if data.index.is_monotonic_increasing else f", index={self.source(data.index)}"
        end = f"}}{index}){flat * tuples}"
        return self.assign("data", "\n".join(["pd.DataFrame({", *lines, end]))

    def _imported(self, value: Any) -> str:
        """The name of a class, function or module, imported by the shortest path that has it."""
        path = value.__name__ if ismodule(value) else f"{value.__module__}.{value.__name__}"
        module, _, name = path.rpartition(".")
        while getattr(sys.modules.get(package := module.rpartition(".")[0]), name, None) is value:
            module = package
        self.imports.add(f"from {module} import {name}")
        return name
