# Runs the accelerator through Vitis HLS, from a folder that `goldvec deploy` wrote. Never run by this project.
#
#   GOLDVEC_CASE=export/dog vitis_hls -f hls/vitis.tcl        (2025.1 on: vitis-run --mode hls --tcl hls/vitis.tcl)
#
# GOLDVEC_CASE   one case of `goldvec export --format bin --layout blocked:8`; needed by csim and cosim
# GOLDVEC_LAYER  simulate only this layer
# GOLDVEC_STEPS  any of: csim csynth cosim export (all but cosim, which takes hours for a whole frame)
proc setting {name usual} {
  if {[info exists ::env($name)]} { return $::env($name) }
  return $usual
}

set sources [file dirname [file normalize [info script]]]
set deployment [file dirname $sources]
set steps [setting GOLDVEC_STEPS {csim csynth export}]
if {("csim" in $steps || "cosim" in $steps) && [setting GOLDVEC_CASE ""] eq ""} {
  error "Set GOLDVEC_CASE to an exported case, or leave csim and cosim out of GOLDVEC_STEPS."
}
set arguments "\"$deployment\" \"[file normalize [setting GOLDVEC_CASE .]]\" [setting GOLDVEC_LAYER {}]"

cd $deployment
open_project -reset vitis
add_files [file join $sources accelerator.cpp] -cflags -std=c++14
add_files -tb [file join $sources testbench.cpp] -cflags -std=c++14
set_top goldvec_accelerator
open_solution -reset pynq_z2 -flow_target vivado
set_part xc7z020clg400-1
create_clock -period 150MHz
if {"csim" in $steps} { csim_design -O -argv $arguments }
if {"csynth" in $steps} { csynth_design }
if {"cosim" in $steps} { cosim_design -O -argv $arguments }
if {"export" in $steps} { export_design -format ip_catalog }
exit
