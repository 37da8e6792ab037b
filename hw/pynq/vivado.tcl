# Builds goldvec.bit and goldvec.hwh for the PYNQ-Z2, from a folder that `goldvec deploy` wrote and in which
# hls/vitis.tcl has exported the accelerator. It needs the board's files installed. Never run by this project.
#
#   vivado -mode batch -source vivado.tcl
#
# With GOLDVEC_CORE=rtl it takes the open core in rtl/, and needs no HLS.
set deployment [file dirname [file normalize [info script]]]
cd $deployment
set core [expr {[info exists ::env(GOLDVEC_CORE)] ? $::env(GOLDVEC_CORE) : "hls"}]
if {$core eq "hls"} {
  set repository [file join $deployment vitis pynq_z2 impl ip]
} elseif {$core eq "rtl"} {
  # A block design takes SystemVerilog only as packaged IP. Vivado finds the AXI buses by their ports' names.
  set repository [file join $deployment core ip]
  create_project -force core core -part xc7z020clg400-1
  add_files [glob rtl/*.sv]
  set_property top goldvec_accelerator [current_fileset]
  update_compile_order -fileset sources_1
  ipx::package_project -root_dir $repository -vendor goldvec -library rtl -import_files -force
  foreach bus {s_axi_control pixels parameters results} {
    ipx::associate_bus_interfaces -busif $bus -clock ap_clk [ipx::current_core]
  }
  ipx::save_core [ipx::current_core]
  close_project
} else {
  error "GOLDVEC_CORE must be hls or rtl."
}
create_project -force goldvec vivado -part xc7z020clg400-1
set_property board_part tul.com.tw:pynq-z2:part0:1.0 [current_project]
set_property ip_repo_paths [list $repository] [current_project]
update_ip_catalog
create_bd_design goldvec

proc add_ip {name vlnv settings} {
  set cell [create_bd_cell -type ip -vlnv [lindex [get_ipdefs $vlnv:*] end] $name]
  foreach {key value} $settings { set_property CONFIG.$key $value $cell }
  return $cell
}

set ps [add_ip ps xilinx.com:ip:processing_system7 {}]
apply_bd_automation -rule xilinx.com:bd_rule:processing_system7 -config {make_external "FIXED_IO, DDR" apply_board_preset 1} $ps
# The usual 1000 MHz PLL gives 142.86 MHz for this.
foreach {key value} {PCW_FPGA0_PERIPHERAL_FREQMHZ 150 PCW_USE_M_AXI_GP0 1 PCW_USE_S_AXI_HP0 1 PCW_USE_S_AXI_HP1 1
                     PCW_USE_S_AXI_HP2 1 PCW_USE_S_AXI_HP3 1} {
  set_property CONFIG.$key $value $ps
}

# The driver finds these three by name. HP ports take bursts of 16 beats.
add_ip accelerator *:$core:goldvec_accelerator {}
set sending {c_include_sg 1 c_sg_include_stscntrl_strm 0 c_sg_length_width 26 c_m_axi_mm2s_data_width 64
             c_m_axis_mm2s_tdata_width 64 c_mm2s_burst_size 16}
add_ip pixel_dma xilinx.com:ip:axi_dma [concat $sending {c_m_axi_s2mm_data_width 64 c_s2mm_burst_size 16}]
add_ip parameter_dma xilinx.com:ip:axi_dma [concat $sending {c_include_s2mm 0}]
foreach {from to} {pixel_dma/M_AXIS_MM2S accelerator/pixels parameter_dma/M_AXIS_MM2S accelerator/parameters
                   accelerator/results pixel_dma/S_AXIS_S2MM} {
  connect_bd_intf_net [get_bd_intf_pins $from] [get_bd_intf_pins $to]
}

proc connect_axi {master slave pin} {
  apply_bd_automation -rule xilinx.com:bd_rule:axi4 -config [list Master $master Slave $slave Clk Auto] [get_bd_intf_pins $pin]
}
foreach slave {/accelerator/s_axi_control /pixel_dma/S_AXI_LITE /parameter_dma/S_AXI_LITE} {
  connect_axi /ps/M_AXI_GP0 $slave $slave
}
foreach {master port} {/pixel_dma/M_AXI_MM2S 0 /pixel_dma/M_AXI_S2MM 1 /parameter_dma/M_AXI_MM2S 2 /pixel_dma/M_AXI_SG 3} {
  connect_axi $master /ps/S_AXI_HP$port /ps/S_AXI_HP$port
}
connect_axi /parameter_dma/M_AXI_SG /ps/S_AXI_HP3 /parameter_dma/M_AXI_SG

assign_bd_address
validate_bd_design
save_bd_design
add_files [make_wrapper -files [get_files goldvec.bd] -top]
launch_runs impl_1 -to_step write_bitstream
wait_on_run impl_1
if {[get_property STATS.WNS [get_runs impl_1]] < 0} { error "Timing is not met; lower the clock." }
file copy -force vivado/goldvec.runs/impl_1/goldvec_wrapper.bit goldvec.bit
file copy -force [lindex [glob vivado/goldvec.*/sources_1/bd/goldvec/hw_handoff/goldvec.hwh] 0] goldvec.hwh
