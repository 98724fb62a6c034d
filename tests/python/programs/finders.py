"""Import hooks of the kinds that tracers, test tools and editable installs add."""

import builtins
import importlib.machinery
import importlib.util
import sys


class AsksImportlib:
    def __init__(self):
        self.busy = set()

    def find_spec(self, name, path=None, target=None):
        if name in self.busy:
            return None
        self.busy.add(name)
        try:
            return importlib.util.find_spec(name)
        finally:
            self.busy.remove(name)


class AsksTheOthers:
    def find_spec(self, name, path=None, target=None):
        specs = (
            other.find_spec(name, path, target) for other in sys.meta_path if other is not self
        )
        return next(filter(None, specs), None)


class FindsItAlone:
    def find_spec(self, name, path=None, target=None):
        return importlib.machinery.PathFinder.find_spec(name, path)


class HasOnlyFindModule:
    """Python asks such a finder up to 3.11."""

    def find_module(self, name, path=None):
        if name != "triton":
            return None
        print("the old finder was asked")
        return importlib.machinery.PathFinder.find_spec(name, path).loader


def replace_import():
    real = builtins.__import__

    def fake(name, *arguments):
        if name in ("triton", "") or "smemwatch" in name:
            print("import", name)
        return real(name, *arguments)

    builtins.__import__ = fake


def add(kind):
    {
        "asks_importlib": lambda: sys.meta_path.insert(1, AsksImportlib()),
        "asks_the_others": lambda: sys.meta_path.insert(1, AsksTheOthers()),
        "finds_it_alone": lambda: sys.meta_path.insert(0, FindsItAlone()),
        "only_find_module": lambda: sys.meta_path.insert(1, HasOnlyFindModule()),
        "replaces_import": replace_import,
    }[kind]()
