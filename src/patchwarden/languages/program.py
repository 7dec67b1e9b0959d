"""Questions about one file of code, in any language: what its names mean, and where values go."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable
from functools import cached_property
from typing import NamedTuple

from patchwarden.languages.constructs import Construct
from patchwarden.languages.literals import value_of
from patchwarden.languages.vocabulary import Vocabulary, is_in

_MAX_MEANINGS = 8
_LONGEST_NAME = 300
_ROOT = re.compile(r"[^.(]*")
_GLOBAL = re.compile(r"^(node:(?!test)|builtins\.(?=eval|exec|__)|global(This)?\.(?=process))")


class Reference(NamedTuple):
    """One use of a name, at its longest: `os.environ.get`, and not also `os.environ`."""

    name: str
    at: Construct
    call: Construct | None
    """The call of it, if it is called."""

    @property
    def arguments(self) -> list[Construct]:
        return self.call.every("call.argument") if self.call else []

    @property
    def last(self) -> str:
        return self.name.rpartition(".")[2]

    @property
    def shown(self) -> str:
        return self.name.removeprefix("?.").rpartition("().")[2][-60:]


class Program:
    """One version of a file."""

    def __init__(self, vocabulary: Vocabulary, constructs: list[Construct]) -> None:
        self.vocabulary = vocabulary
        self._constructs = constructs
        self._by_kind: dict[str, list[Construct]] = defaultdict(list)
        for each in self._constructs:
            for kind in each.kinds:
                self._by_kind[kind].append(each)

    def all(self, kind: str) -> list[Construct]:
        return self._by_kind.get(kind, [])

    @cached_property
    def values(self) -> dict[Construct, str]:
        """Of each literal and each expression that holds nothing else."""
        found: dict[Construct, str] = {}
        for each in reversed(self._constructs):
            is_plain = not each.kinds.isdisjoint(("string", "number", "regex", "operation"))
            if is_plain and (value := value_of(each, found)) is not None:
                found[each] = value
        return found

    @cached_property
    def constants(self) -> dict[Construct, str]:
        """The values that are part of no larger one, and name no module."""
        values = reversed(self.values.items())
        return {c: v for c, v in values if c.parent not in self.values and "module" not in c.kinds}

    @cached_property
    def functions(self) -> dict[Construct, str]:
        """Those that have a name."""
        return {f: name.text for f in self.all("function") if (name := f.part("function.name"))}

    def function_of(self, construct: Construct) -> Construct | None:
        return next((f for f in construct.around("function") if f in self.functions), None)

    @cached_property
    def failures(self) -> Counter[str]:
        """By a function's name, the number of places where it raises an error or passes one on."""
        places = {*self.all("failure"), *self.all("relay")}
        outermost = (each for each in places if places.isdisjoint(each.around()))
        return Counter(self.functions[f] for each in outermost if (f := self.function_of(each)))

    @cached_property
    def imports(self) -> list[tuple[Construct, str]]:
        """What the file loads, and what it takes from each."""
        aliases = (each for each in self.all("alias") if any(each.around("import")))
        modules = [(each, self._path(each)) for each in self.all("module")]
        return [*modules, *((each, self._origin(each)) for each in aliases)]

    @cached_property
    def references(self) -> list[Reference]:
        owners = {owner for each in self.all("member") for owner in each.parts["member.owner"]}
        idle = {inner for each in self.all("import") for inner in each.inside()}
        idle.update(field for each in self.all("member") for field in each.parts["member.field"])
        found: list[Reference] = []
        for each in self._spellings:
            is_called = "call" in each.kinds and "member" in each.kinds
            is_value = each.kinds.isdisjoint(("word", "member", "load"))
            if each in idle or is_value or (each in owners and not is_called):
                continue
            outer = each.parent
            call = outer if outer and each in outer.parts.get("call.callee", ()) else None
            call = call or (each if is_called else None)
            found += (Reference(name, each, call) for name in self.meanings(each))
        # To unpack a member is to use it.
        unpacked = (each for each in self.all("alias") if each not in idle)
        named = ((each, name) for each in unpacked for name in self._aliases.get(each.text, ()))
        return [*reversed(found), *(Reference(name, each, None) for each, name in named)]

    def meanings(self, construct: Construct) -> list[str]:
        """Return the dotted names that an expression may stand for, with aliases undone."""
        return self._resolved(self._spellings.get(construct, "?"), self._aliases)

    def name(self, construct: Construct) -> str:
        """Return the likeliest name of an expression, or of what it calls."""
        return self.meanings(construct)[0].removesuffix("()")

    def is_imported(self, construct: Construct) -> bool:
        """Say whether an expression begins with something from another module."""
        root = _root(self._spellings.get(construct, "?"))
        return root in self._aliases or root.startswith("<")

    @cached_property
    def assigned(self) -> dict[Construct, Construct]:
        """Each target, with the statement that gives it a value."""
        return {to: each for each in self.all("binding") for to in each.every("binding.target")}

    @cached_property
    def deciding(self) -> set[Construct]:
        """What a branch hangs on."""
        return self.reaching(
            c for each in self.all("branch") for c in each.every("branch.condition")
        )

    def reaching(self, sinks: Iterable[Construct]) -> set[Construct]:
        """Return what flows into the sinks, directly or through variables and returns."""
        sources: dict[tuple[Construct | None, str], list[Construct]] = defaultdict(list)
        for target, binding in self.assigned.items():
            if "word" in target.kinds:
                sources[self.function_of(target), target.text] += binding.every("binding.value")
        for each in self.all("return"):
            if function := self.function_of(each):
                sources[None, self.functions[function]].append(each)
        pending, found = list(sinks), set()
        while pending:
            if (each := pending.pop()) not in found:
                found.add(each)
                pending += each.children
                for scope in (self.function_of(each), None) if "word" in each.kinds else ():
                    pending += sources.pop((scope, each.text), [])
        return found

    @cached_property
    def _spellings(self) -> dict[Construct, str]:
        """The names as they are written, from the last. A module that a call loads is `<name>`."""
        found: dict[Construct, str] = {}

        def spelled(part: Construct | None) -> str:
            name = found.get(part, "?") if part else "?"
            return (
                f"{name}()"
                if part and part.kinds >= {"call", "member"} and not _is_lookup(part)
                else name
            )

        for each in reversed(self._constructs):
            kinds = each.kinds
            if "word" in kinds:
                found[each] = unicodedata.normalize("NFKC", each.text[:_LONGEST_NAME])
            elif "load" in kinds:
                found[each] = f"<{self._path(each.parts['load.module'][0])}>"
            elif "member" in kinds:
                field = each.parts["member.field"][0]
                name = found.get(field) or self.values.get(field, "?")
                found[each] = f"{spelled(each.part('member.owner'))}.{name}"[-_LONGEST_NAME:]
            elif "call" in kinds:
                found[each] = f"{spelled(each.part('call.callee'))}()"
            elif len(operands := each.every("operation.operand")) == 1:
                found[each] = spelled(operands[0])
        return found

    @cached_property
    def _aliases(self) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}

        def learn(name: str, origins: Iterable[str]) -> None:
            found[name] = [*dict.fromkeys([*found.get(name, ()), *origins])][:_MAX_MEANINGS]

        for each in self.all("alias"):
            source = each.parts["alias.from"][0]
            if any(each.around("import")) or "load" in source.kinds or self._is_standard(source):
                learn("*" if each.text.endswith("*") else each.text, [self._origin(each)])
        # `system = sys` is as good as `import sys as system`.
        for target, binding in self.assigned.items():
            value = binding.part("binding.value")
            name = self._spellings.get(value, "?") if value else "?"
            is_foreign = _root(name) in found or name[0] == "<" or self._is_standard(value)
            if "word" in target.kinds and is_foreign and "()" not in name:
                learn(target.text, self._resolved(name, found))
        return found

    def _is_standard(self, construct: Construct | None) -> bool:
        root = _root(self._spellings.get(construct, "?")) if construct else "?"
        return is_in(self.vocabulary.predefined, root) and is_in(self.vocabulary.standard, root)

    def _resolved(self, name: str, aliases: dict[str, list[str]]) -> list[str]:
        root = _root(name)
        if root.startswith("<"):
            names = [name[1:].replace(">", "", 1)]
        elif root in aliases:
            names = [origin + name[len(root) :] for origin in aliases[root]]
        else:
            is_known = root == "?" or is_in(self.vocabulary.predefined, root)
            names = [name if is_known else f"?.{name}"]
            names += (f"{module}.{name}" for module in aliases.get("*", ()))
        return [_GLOBAL.sub("", each)[-_LONGEST_NAME:] for each in names]

    def _origin(self, alias: Construct) -> str:
        parts = [*alias.parts["alias.from"][:1], *alias.parts.get("alias.name", ())[:1]]
        return ".".join(self._path(each.part("load.module") or each) for each in parts)

    def _path(self, construct: Construct) -> str:
        text = self.values.get(construct) or "".join(construct.text[:_LONGEST_NAME].split())
        return _GLOBAL.sub("", text.replace("::", "."))


def _is_lookup(member: Construct) -> bool:
    """As in `getattr(a, "b")`, which is written as a call, but stands for the member itself."""
    return "call.callee" in member.parts


def _root(name: str) -> str:
    return found[0] if (found := _ROOT.match(name)) else ""
