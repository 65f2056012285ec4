//! Links the archive of liblang for the target, which scripts/package adds to the crate.

use std::env;
use std::path::PathBuf;

fn target(part: &str) -> String {
    env::var(format!("CARGO_CFG_TARGET_{part}")).unwrap_or_default()
}

fn main() {
    println!("cargo:rerun-if-env-changed=LANG_LIBRARY_DIR");
    if let Ok(folder) = env::var("LANG_LIBRARY_DIR") {
        println!("cargo:rustc-link-search=native={folder}");
        println!("cargo:rustc-link-lib=lang");
        return;
    }

    // The name that scripts/cross gives the system.
    let (os, cpu) = (target("OS"), target("ARCH"));
    let cpu = if cpu == "x86" { "i686" } else { &cpu };
    let system = match target("ENV").as_str() {
        "" | "gnu" => format!("{os}-{cpu}"),
        variant => format!("{os}-{cpu}-{variant}"),
    };
    let crate_folder = PathBuf::from(env::var_os("CARGO_MANIFEST_DIR").unwrap_or_default());
    let folder = crate_folder.join("native").join(&system);
    assert!(
        folder.is_dir(),
        "this crate has no liblang for {system}. Install Lang, and set LANG_LIBRARY_DIR to its lib folder."
    );
    println!("cargo:rerun-if-changed={}", folder.display());
    println!("cargo:rustc-link-search=native={}", folder.display());
    println!("cargo:rustc-link-lib=static=lang");
    let needs = match os.as_str() {
        "windows" => "ws2_32 psapi iphlpapi userenv shell32 ole32 uuid crypt32 bcrypt advapi32 user32",
        "netbsd" => "kvm",
        _ => "",
    };
    for library in needs.split_whitespace() {
        println!("cargo:rustc-link-lib={library}");
    }
}
