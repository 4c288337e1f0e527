"""numba's compiler, without the work that kernels do not need.

numba optimises a function three times, and makes machine code even for one that will only be
inlined. Here a kernel is optimised once, together with what it inlines.
"""

from __future__ import annotations

import contextlib
import gc
from collections.abc import Callable, Iterator
from typing import Any

import llvmlite.binding
from numba.core import codegen, compiler, registry

from ..marks import OPTIONS, AcceleratorError

LEAN_OPTIONS = OPTIONS | {"nogil": True, "no_cfunc_wrapper": True}

# Kernels have no closures, `with` blocks or arithmetic on whole arrays, and no references to
# release, which is what legalisation would insert. Nobody reads the annotated source.
_IDLE_PASSES = {
    "InlineClosureLikes", "WithLifting", "NopythonRewrites", "IRLegalization", "AnnotateTypes",
}  # fmt: skip

_signatures: dict[Any, Any] = {}


class _RememberingTyper:
    """A typing context that resolves a function or operator once for the same operands.

    numba tries every definition of ``+`` again at each ``+``, ufuncs and dates included.
    """

    def __init__(self, context: Any) -> None:
        self._context = context

    def __getattr__(self, name: str) -> Any:
        return getattr(self._context, name)

    def resolve_function_type(self, function: Any, operands: Any, keywords: Any) -> Any:
        if keywords:
            return self._context.resolve_function_type(function, operands, keywords)
        key = function, tuple(operands)
        if key not in _signatures:
            _signatures[key] = self._context.resolve_function_type(function, operands, keywords)
        return _signatures[key]


class _EntryCode(codegen.JITCodeLibrary):
    """A kernel that Python calls."""

    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = str(self.codegen.target_data)

    def _optimize_final_module(self) -> None:
        tuning = llvmlite.binding.create_pipeline_tuning_options(speed_level=2)
        tuning.loop_vectorization, tuning.slp_vectorization = True, False
        tuning.loop_unrolling = False
        builder = llvmlite.binding.create_pass_builder(self.codegen._tm, tuning)
        builder.getModulePassManager().run(self._final_module, builder)


class _LinkedCode(_EntryCode):
    """A kernel that other kernels call. numba does not load it."""

    def _finalize_final_module(self) -> None:
        self._finalized = True

    def object_file(self, function: str, name: str) -> bytes:
        self.finalize()
        self._final_module.get_function(function).name = name
        return self.codegen._tm.emit_object(self._final_module)


class _InlinedCode(_LinkedCode):
    def _optimize_final_module(self) -> None:
        pass


class KernelCompiler(compiler.CompilerBase):
    def define_pipelines(self) -> list[Any]:
        state, flags = self.state, self.state.flags
        state.typingctx = _RememberingTyper(state.typingctx)
        for_kernels = _InlinedCode if flags.forceinline else _LinkedCode
        kind = for_kernels if flags.no_cpython_wrapper else _EntryCode
        state.library = kind(state.targetctx.codegen(), state.func_id.func_qualname)
        state.library.enable_object_caching()
        pipeline = compiler.DefaultPassBuilder.define_nopython_pipeline(state)
        pipeline.passes = [step for step in pipeline.passes if step[0].__name__ not in _IDLE_PASSES]
        pipeline.finalize()
        return [pipeline]


@contextlib.contextmanager
def compiling() -> Iterator[None]:
    """Mark errors as the compiler's, and pause the collector, which would scan it for seconds."""
    enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    except Exception as error:
        raise AcceleratorError from error
    finally:
        if enabled:
            gc.enable()


def compile_for_inlining(function: Callable[..., Any], argument_types: tuple[Any, ...]) -> Any:
    return _compile(function, argument_types, None, forceinline=True)


def compile_for_linking(function: Callable[..., Any], signature: Any, name: str) -> bytes:
    """Return an object file that defines `name`."""
    code = _compile(function, signature.args, signature.return_type, forceinline=False)
    return code.library.object_file(code.fndesc.llvm_func_name, name)


def _compile(function: Any, argument_types: Any, result_type: Any, forceinline: bool) -> Any:
    target, flags = registry.cpu_target, compiler.Flags()
    options = {"forceinline": forceinline, "no_cpython_wrapper": True, "nopython": True}
    target.options.parse_as_flags(flags, LEAN_OPTIONS | options)
    flags.no_compile = True
    contexts = target.typing_context, target.target_context
    return compiler.compile_extra(
        *contexts, function, argument_types, result_type, flags, {}, pipeline_class=KernelCompiler
    )
