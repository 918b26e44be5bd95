//! Has the linker shrink what each start must map: a process is charged for those pages.

use std::{env, process::Command};

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    let is = |name, value: &str| env::var(name).is_ok_and(|own| own == value);
    // Only here is the linker known to be lld, and the C library known to be this machine's.
    let usual = "x86_64-unknown-linux-gnu";
    let has_own_linker =
        env::var_os("RUSTC_LINKER").is_some() || !is("CARGO_ENCODED_RUSTFLAGS", "");
    if !(is("PROFILE", "release") && is("TARGET", usual) && is("HOST", usual)) || has_own_linker {
        return;
    }
    // Sets cold code apart. Folding identical functions would scatter what a start runs.
    println!("cargo::rustc-link-arg-bins=-Wl,-z,keep-text-section-prefix");
    if glibc_minor().is_some_and(|minor| minor >= 36) {
        println!("cargo::rustc-link-arg-bins=-Wl,-z,pack-relative-relocs");
    }
}

fn glibc_minor() -> Option<u32> {
    let printed = Command::new("getconf").arg("GNU_LIBC_VERSION").output().ok()?.stdout;
    String::from_utf8(printed).ok()?.trim().strip_prefix("glibc 2.")?.parse().ok()
}
