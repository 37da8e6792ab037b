// Takes one step's words from the parameter stream, and says where each goes: the table before a layer, each filter's
// constants before a job, and then a word of weights for each tap and filter.
module goldvec_parameter_loader (
    input logic                         clock,
    input logic                         reset,
    input goldvec_registers::settings_t settings,

    input  logic                 start,
    input  goldvec_types::step_t step,   // held from the cycle after `start`
    output logic                 busy,

    input  logic        valid,
    output logic        ready,
    input  logic [63:0] data,

    output goldvec_types::destination_t destination,
    output logic [63:0]                 word
);

  localparam logic [2:0] IDLE = 0, CHOOSE = 1, TABLE = 2, CONSTANTS = 3, WEIGHTS = 4;
  logic [2:0] state;
  logic [4:0] index;
  logic [10:0] filter;

  wire moves = valid && ready;
  wire last_filter = filter == {step.job.blocks - 8'd1, 3'd7};
  wire [2:0] after_constants = settings.pool ? IDLE : WEIGHTS;
  wire unused = ^{settings, step};

  assign busy  = state != IDLE;
  assign ready = state >= TABLE;

  always_ff @(posedge clock) begin
    case (state)
      IDLE: if (start) state <= CHOOSE;
      CHOOSE: begin
        {index, filter} <= '0;
        state <= step.opens_layer && settings.use_table ? TABLE : step.opens_job ? CONSTANTS : after_constants;
      end
      TABLE:
      if (valid) begin
        index <= index + 5'd1;
        if (index == 5'd31) state <= CONSTANTS;
      end
      CONSTANTS:
      if (valid) begin
        index <= index == 5'd2 ? '0 : index + 5'd1;
        if (index == 5'd2) filter <= last_filter ? '0 : filter + 11'd1;
        if (index == 5'd2 && last_filter) state <= after_constants;
      end
      default:
      if (valid) begin
        filter <= last_filter ? '0 : filter + 11'd1;
        index  <= index + 5'(last_filter);
        if (last_filter && index + 5'd1 == step.taps) state <= IDLE;
      end
    endcase
    if (reset) state <= IDLE;
  end

  always_ff @(posedge clock) begin
    destination.to_table <= moves && state == TABLE;
    destination.to_constants <= moves && state == CONSTANTS;
    destination.to_weights <= moves && state == WEIGHTS;
    if (moves) {destination.slot, destination.index, destination.filter, word} <= {step.job.slot, index, filter, data};
  end

endmodule
