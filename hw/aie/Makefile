# Runs a project that `goldvec deploy` wrote, and checks its output against expected.h5.
#
#   make host      on goldvec's own emulation, with any C++20 compiler
#   make x86sim    with Vitis; this project has never run these two
#   make aiesim
include design.mk

GOLDVEC ?= goldvec
PART ?= xcve2802-vsvh1760-2MP-e-S

# Each output stream carries a slice of every row. This drops timestamps and padding, and joins the slices.
define check
	cd $(1)/data && for i in $$(seq 0 $$(($(OUTPUT_STREAMS) - 1))); do \
	  grep -v '^T' output$$i.txt | tr -d '\r' | tr -s ' ' '\n' | grep . | \
	  awk '{ printf "%s%s", $$0, NR % $(STREAM_WIDTH) ? " " : "\n" }' > slice$$i.txt; done && \
	  paste -d ' ' $$(seq -f slice%g.txt 0 $$(($(OUTPUT_STREAMS) - 1))) | cut -d ' ' -f 1-$(OUTPUT_WIDTH) > ../output.txt
	$(GOLDVEC) compare expected.h5 $(1)/output.txt
endef

.PHONY: host x86sim aiesim
host:
	rm -rf host_output
	$(CXX) -std=c++20 -O1 -DGOLDVEC_HOST_GRAPH -Istandins $(CXXFLAGS) graph.cpp kernels.cpp -o host_graph
	./host_graph
	$(call check,host_output)

x86sim:
	rm -rf x86simulator_output
	v++ --compile --mode aie --target=x86sim --part=$(PART) --include=. --work_dir=work_x86sim graph.cpp
	x86simulator --pkg-dir=work_x86sim
	$(call check,x86simulator_output)

aiesim:
	rm -rf aiesimulator_output
	v++ --compile --mode aie --target=hw --part=$(PART) --include=. --work_dir=work_hw graph.cpp
	aiesimulator --pkg-dir=work_hw
	$(call check,aiesimulator_output)
