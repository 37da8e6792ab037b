// What passes between the core's stages.
package goldvec_types;

  // A job is one tile of the output for one group of filters.
  typedef struct packed {
    logic [15:0] rows;
    logic [15:0] columns;
    logic [7:0] blocks;  // of eight filters
    logic [1:0] slot;  // holds its constants; the loader is at most three jobs ahead of the store
    logic closes_layer;
  } job_t;

  // A step is one block of a job's input channels under a run of taps.
  typedef struct packed {
    job_t job;
    logic [15:0] line;  // cells in a row of the input buffer
    logic [15:0] line_step;  // from one output row's cells to the next's
    logic [4:0] taps;
    logic opens_layer;
    logic opens_job;
    logic opens_block;
    logic closes_job;
  } step_t;

  // The input cells under a tile, both ends included. Those outside the input are padding.
  typedef struct packed {
    logic [18:0] top;
    logic [18:0] bottom;
    logic [18:0] left;
    logic [18:0] right;
  } area_t;

  // One word of the parameter stream, on its way into a memory.
  typedef struct packed {
    logic to_table;
    logic to_constants;
    logic to_weights;
    logic [1:0] slot;
    logic [4:0] index;  // the table's word, the filter's word of constants, or the tap
    logic [10:0] filter;
  } destination_t;

  // Each type's width, which Yosys cannot ask for.
  localparam int JOB_BITS = 43;
  localparam int STEP_BITS = JOB_BITS + 41;

endpackage
