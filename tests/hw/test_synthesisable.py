"""hw/hls is C++14 with no heap, recursion or standard library, as Vitis HLS needs."""

import graphlib
import re
import shutil
import subprocess

import pytest
from harness import ROOT

# Declarations only, so whatever the object then needs comes from the kernel itself.
VENDOR_HEADER = """
#pragma once
template <int> struct ap_uint { void operator=(unsigned long); unsigned long to_uint64() const; };
template <int N, int, int, int> struct ap_axiu { ap_uint<N> data, keep, strb, last; };
namespace hls {
template <class T> struct stream { explicit stream(const char*); T read(); void write(const T&); };
template <class T> struct stream_of_blocks {};
template <class T> struct read_lock { read_lock(stream_of_blocks<T>&); operator T&(); };
template <class T> struct write_lock { write_lock(stream_of_blocks<T>&); operator T&(); };
}
"""


def objections(tmp_path, planted=""):
    shutil.copytree(ROOT / "hw/hls", tmp_path, dirs_exist_ok=True)
    (tmp_path / "vendor.h").write_text(VENDOR_HEADER)
    for name in ("ap_int", "ap_axi_sdata", "hls_stream", "hls_streamofblocks"):
        (tmp_path / f"{name}.h").write_text('#include "vendor.h"')
    with (tmp_path / "accelerator.cpp").open("a") as source:
        source.write(planted)
    flags = "-std=c++14 -pedantic-errors -Werror=vla -nostdinc++ -fno-exceptions -fno-rtti -fno-stack-protector -fcallgraph-info -I."
    if subprocess.run(["g++", *flags.split(), "-c", "accelerator.cpp"], cwd=tmp_path, check=False).returncode:
        return ["does not compile"]
    needed = subprocess.check_output(["nm", "-uC", "accelerator.o"], cwd=tmp_path, text=True).splitlines()
    found = [
        name.split("U ")[1] for name in needed if not re.search(r"U (hls::|ap_uint<|memset|memcpy|_GLOBAL_OFF)", name)
    ]
    calls = graphlib.TopologicalSorter()
    for caller, callee in re.findall(
        r'sourcename: "(.*?)" targetname: "(.*?)"', (tmp_path / "accelerator.ci").read_text()
    ):
        calls.add(caller, callee)
        found += ["a function pointer"] * (callee == "__indirect_call")
    try:
        calls.prepare()
    except graphlib.CycleError:
        found.append("recursion")
    return found


def test_the_accelerator_uses_only_what_synthesises(tmp_path):
    assert objections(tmp_path) == []


def test_the_dense_layer_does_too(tmp_path):
    top = """
#include "dense/dense.hpp"
using namespace goldvec::pl;
void top(const int8_t* weights, const FilterConstants* constants, const uint8_t* table, const int8_t* in, uint8_t* out) {
  uint32_t sums[5];
  dense(DenseSizes<16, 5, 4>{}, weights, constants, table, Registers{}, in, sums, out);
}
"""
    assert objections(tmp_path, top) == []


@pytest.mark.parametrize(
    ("planted", "objection"),
    [
        ("#include <vector>", "does not compile"),
        ("int* make() { return new int; }", "operator new"),
        ("int down(int n) { return n > 0 ? down(n - 1) : 0; }", "recursion"),
        ("int call(int (*function)()) { return function(); }", "function pointer"),
    ],
)
def test_the_check_can_fail(tmp_path, planted, objection):
    assert objection in " ".join(objections(tmp_path, planted))
