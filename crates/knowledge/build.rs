//! `include_dir!` alone does not tell Cargo when an entry is added.

fn main() {
    println!("cargo::rerun-if-changed=entries");
}
