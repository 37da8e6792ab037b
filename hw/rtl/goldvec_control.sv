// The AXI-Lite registers, with the block-level control and interrupts that Vitis HLS gives a kernel.
module goldvec_control (
    input logic clock,
    input logic reset,

    input  logic                                       awvalid,
    output logic                                       awready,
    input  logic [goldvec_registers::ADDRESS_BITS-1:0] awaddr,
    input  logic                                       wvalid,
    output logic                                       wready,
    input  logic [                               31:0] wdata,
    input  logic [                                3:0] wstrb,
    output logic                                       bvalid,
    input  logic                                       bready,
    input  logic                                       arvalid,
    output logic                                       arready,
    input  logic [goldvec_registers::ADDRESS_BITS-1:0] araddr,
    output logic                                       rvalid,
    input  logic                                       rready,
    output logic [                               31:0] rdata,
    output logic                                       interrupt,

    output logic [32*goldvec_registers::ARGUMENTS-1:0] arguments,
    output logic                                       start,      // for one cycle
    input  logic                                       finished    // for one cycle
);

  // AXI-Lite addresses bytes, but moves whole words.
  logic [31:0] write_offset;
  wire  [31:0] read_offset = 32'(araddr) & ~32'd3;
  wire         writes = wvalid && wready;
  wire         reads = arvalid && arready;

  assign awready = !wready && !bvalid;
  assign arready = !rvalid;

  always_ff @(posedge clock) begin
    if (awvalid && awready) {wready, write_offset} <= {1'b1, 32'(awaddr) & ~32'd3};
    if (writes) {wready, bvalid} <= 2'b01;
    if (bvalid && bready) bvalid <= 1'b0;
    if (reads) rvalid <= 1'b1;
    if (rvalid && rready) rvalid <= 1'b0;
    if (reset) {wready, bvalid, rvalid} <= '0;
  end

  function automatic logic [31:0] offset_of(input int argument);
    offset_of = goldvec_registers::FIRST_OFFSET + goldvec_registers::SPACING * argument;
  endfunction

  always_ff @(posedge clock) begin
    if (writes) begin
      for (int i = 0; i < 4 * goldvec_registers::ARGUMENTS; i++) begin
        if (write_offset == offset_of(i / 4) && wstrb[i%4]) arguments[8*i+:8] <= wdata[8*(i%4)+:8];
      end
    end
    if (reset) arguments <= '0;
  end

  // The arguments are read throughout a run, so the core is ready for new ones only when it is done.
  logic wanted, running, done, auto_restart, interrupts_on;
  logic [1:0] interrupt_enable, interrupt_status;
  wire writes_low_byte = writes && wstrb[0];

  always_ff @(posedge clock) begin
    start <= wanted && !running;
    if (wanted) running <= 1'b1;
    if (reads && read_offset == goldvec_registers::CONTROL_OFFSET) done <= 1'b0;
    if (finished) {wanted, running, done} <= {auto_restart, 2'b01};
    if (writes_low_byte) begin
      case (write_offset)
        goldvec_registers::CONTROL_OFFSET: begin
          if (wdata[goldvec_registers::START_BIT]) wanted <= 1'b1;
          auto_restart <= wdata[goldvec_registers::AUTO_RESTART_BIT];
        end
        goldvec_registers::GLOBAL_INTERRUPT_ENABLE_OFFSET: interrupts_on <= wdata[0];
        goldvec_registers::INTERRUPT_ENABLE_OFFSET: interrupt_enable <= wdata[1:0];
        goldvec_registers::INTERRUPT_STATUS_OFFSET: interrupt_status <= interrupt_status ^ wdata[1:0];
        default: ;
      endcase
    end
    if (finished) interrupt_status <= interrupt_status | interrupt_enable;
    interrupt <= interrupts_on && interrupt_status != 0;
    if (reset) begin
      {start, wanted, running, done, auto_restart} <= '0;
      {interrupt, interrupts_on, interrupt_enable, interrupt_status} <= '0;
    end
  end

  always_ff @(posedge clock) begin
    if (reads) begin
      rdata <= '0;
      case (read_offset)
        goldvec_registers::CONTROL_OFFSET: begin
          rdata[goldvec_registers::START_BIT] <= wanted;
          rdata[goldvec_registers::DONE_BIT] <= done;
          rdata[goldvec_registers::IDLE_BIT] <= !wanted;
          rdata[goldvec_registers::READY_BIT] <= done;
          rdata[goldvec_registers::AUTO_RESTART_BIT] <= auto_restart;
          rdata[goldvec_registers::INTERRUPT_BIT] <= interrupt;
        end
        goldvec_registers::GLOBAL_INTERRUPT_ENABLE_OFFSET: rdata[0] <= interrupts_on;
        goldvec_registers::INTERRUPT_ENABLE_OFFSET: rdata[1:0] <= interrupt_enable;
        goldvec_registers::INTERRUPT_STATUS_OFFSET: rdata[1:0] <= interrupt_status;
        default: ;
      endcase
      for (int i = 0; i < goldvec_registers::ARGUMENTS; i++) begin
        if (read_offset == offset_of(i)) rdata <= arguments[32*i+:32];
      end
    end
  end

endmodule
