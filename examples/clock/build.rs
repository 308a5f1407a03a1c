//! Generates the dialect from its ODS file.

fn main() {
    ferrolect_build::dialects(["src/Clock.td"]);
}
