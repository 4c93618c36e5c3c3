"""Small CUDA programs made from a seed: headers, helpers, templates, functors and lambdas, in several targets."""

import random
from typing import NamedTuple

UNITS = ("a", "b", "c")


class Piece(NamedTuple):
    """A function to ask about."""

    file: str
    line: int
    """The one that has its own work."""
    is_plain: bool
    """Whether every call that leads to it is one that tokens can follow."""


class Helper(NamedTuple):
    call: str
    """With {} for the argument."""
    piece: int


class Program:
    def __init__(self, seed):
        self.chance = random.Random(seed)
        self.files = {"helpers.cuh": ["#pragma once"], "kernels.cuh": ["#pragma once", '#include "helpers.cuh"']}
        self.pieces = []
        self.helpers = []
        self.calls = {}
        for number in range(10):
            self.chance.choice([self.free, self.in_a_namespace, self.template, self.method, self.functor, self.odd])(
                number
            )
        self.header_kernels()
        for unit in UNITS:
            self.unit(unit)
        self.with_lines = self.chance.sample(UNITS, self.chance.randint(1, 2))
        self.is_separable = self.chance.random() < 0.3

    def add(self, file, head, tail="}", callees=2, is_plain=True, statement="return {};"):
        """Each function has a sine of its own, which no optimiser folds into another line."""
        called = self.chance.sample(self.helpers, min(self.chance.randint(0, callees), len(self.helpers)))
        lines, number = self.files[file], len(self.pieces)
        lines += [head, f"  float own = __sinf(x * {number + 2}.5f);"]
        self.pieces.append(Piece(file, len(lines), is_plain))
        self.calls[number] = [helper.piece for helper in called]
        lines += ["  " + statement.format(" + ".join(["own", *(helper.call.format("own") for helper in called)])), tail]
        return number

    def helper(self, call, head, **options):
        self.helpers.append(Helper(call, self.add("helpers.cuh", head, **options)))

    def free(self, number):
        marks = self.chance.choice(["inline", "__forceinline__", "static __noinline__"])
        self.helper(f"free{number}({{}})", f"__device__ {marks} float free{number}(float x) {{")

    def in_a_namespace(self, number):
        self.helper(
            f"n{number}::same({{}})", f"namespace n{number} {{ __device__ inline float same(float x) {{", tail="} }"
        )

    def template(self, number):
        call = self.chance.choice([f"any{number}({{}})", f"any{number}<float>({{}})"])
        self.helper(call, f"template <class T> __device__ T any{number}(T x) {{")

    def method(self, number):
        head = f"struct S{number} {{ __device__ float work{number}(float x) const {{"
        self.helper(f"S{number}().work{number}({{}})", head, tail="} };")

    def functor(self, number):
        head = f"struct F{number} {{ __device__ float operator()(float x) const {{"
        self.helper(f"F{number}()({{}})", head, tail="} };")

    def odd(self, number):
        """Overloads, operators and macros."""
        kind = self.chance.randrange(3)
        if kind == 0:
            for name in ("float", "int"):
                head = f"__device__ inline float over{number}({name} x) {{"
                self.helper(f"over{number}(({name})({{}}))", head, is_plain=False, callees=0)
        elif kind == 1:
            head = f"struct O{number} {{ __device__ float operator+(float x) const {{"
            self.helper(f"(O{number}() + {{}})", head, tail="} };", is_plain=False)
        else:
            self.helper(f"HIDE{number}({{}})", f"__device__ inline float hidden{number}(float x) {{", is_plain=False)
            self.files["helpers.cuh"].append(f"#define HIDE{number}(x) hidden{number}(x)")

    def kernel(self, file, head):
        self.add(file, f"{head} {{ float x = p[0];", statement="p[1] = {};")

    def header_kernels(self):
        self.kernel("kernels.cuh", "template <int N> __global__ void tile(float* p)")
        self.files["kernels.cuh"].append("template <class F> __global__ void apply(F f, float* p) { p[1] = f(p[0]); }")

    def unit(self, unit):
        file = f"{unit}.cu"
        lines = self.files[file] = ['#include "kernels.cuh"']
        self.kernel(file, f"__global__ void {unit}_plain(float* p)")
        self.kernel(file, "static __global__ void local(float* p)")
        lines.append("#ifndef NDEBUG")
        self.kernel(file, f"__global__ void {unit}_check(float* p)")
        lines += ["#endif", f"void run_{unit}(float* p) {{", "local<<<1, 1>>>(p);"]
        if self.chance.random() < 0.6:
            lines.append(f"tile<{self.chance.randint(1, 2)}><<<1, 1>>>(p);")
        for _ in range(self.chance.randint(1, 3)):
            head = f"apply<<<1, 1>>>([] __device__({self.chance.choice(['float', 'float', 'double'])} x) {{"
            self.add(file, head, tail="}, p);")
        lines.append("}")

    def is_plain(self, number):
        callers = [caller for caller, callees in self.calls.items() if number in callees]
        return self.pieces[number].is_plain and all(map(self.is_plain, callers))

    def cmake(self):
        """RelWithDebInfo is the same code as Release, with lines everywhere."""
        lines = [
            f"set(CMAKE_CUDA_SEPARABLE_COMPILATION {'ON' if self.is_separable else 'OFF'})",
            "add_compile_options(-w --extended-lambda $<$<CONFIG:Debug>:-G> $<$<CONFIG:RelWithDebInfo>:-lineinfo>)",
        ]
        lines += [f"add_library({unit} {unit}.cu)" for unit in UNITS]
        lines += [f"target_compile_options({unit} PRIVATE $<$<CONFIG:Release>:-lineinfo>)" for unit in self.with_lines]
        return "\n".join(lines)
