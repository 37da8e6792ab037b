# vitis_hls -f synthesize.tcl
# Synthesises the accelerator for the PYNQ-Z2 and exports it as IP. Written from UG1399; never run by this project.
open_project -reset goldvec_accelerator
add_files [file join [file dirname [file normalize [info script]]] accelerator.cpp] -cflags "-std=c++14"
set_top goldvec_accelerator
open_solution -reset pynq_z2 -flow_target vivado
set_part xc7z020clg400-1
create_clock -period 150MHz
csynth_design
export_design -format ip_catalog
exit
