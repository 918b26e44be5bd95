//! Tells the linker how much stack the program needs, and how to lay it out.

use std::{env, process::Command};

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    if is("CARGO_CFG_TARGET_OS", "windows") {
        // The main thread gets the 8 MiB that it has on Unix, and not one.
        let option = if is("CARGO_CFG_TARGET_ENV", "msvc") { "/STACK:" } else { "-Wl,--stack," };
        println!("cargo::rustc-link-arg-bins={option}{}", 8 << 20);
    }
    shrink_start();
}

/// A process is charged for the pages of the program that it maps.
fn shrink_start() {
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

fn is(name: &str, value: &str) -> bool {
    env::var(name).is_ok_and(|own| own == value)
}

fn glibc_minor() -> Option<u32> {
    let printed = Command::new("getconf").arg("GNU_LIBC_VERSION").output().ok()?.stdout;
    String::from_utf8(printed).ok()?.trim().strip_prefix("glibc 2.")?.parse().ok()
}
