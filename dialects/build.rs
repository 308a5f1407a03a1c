//! Generates the dialects from their ODS files.

fn main() {
    ferrolect_build::dialects(["ods/Dims.td", "ods/Graph.td", "ods/Image.td"]);
}
