//! Compiles the C library, or finds an installed one.

use std::env;
use std::path::{Path, PathBuf};

fn main() {
    let capi = find_sources();
    println!("cargo::rerun-if-changed={}", capi.display());

    #[cfg(feature = "bindgen")]
    generate_bindings(&capi);

    // Documentation links nothing.
    println!("cargo::rerun-if-env-changed=DOCS_RS");
    if env::var_os("DOCS_RS").is_some() {
        return;
    }
    #[cfg(feature = "system")]
    link_installed(&capi);
    if !cfg!(feature = "system") {
        bundled::compile(&capi);
    }
}

/// `capi` is a folder in a package, a symlink in a checkout, and a stray file in a checkout made
/// without symlinks.
fn find_sources() -> PathBuf {
    let root = env::var_os("CARGO_MANIFEST_DIR").expect("Cargo sets CARGO_MANIFEST_DIR");
    ["capi", "../../../capi"]
        .into_iter()
        .map(|folder| Path::new(&root).join(folder))
        .find(|folder| folder.join("include").is_dir())
        .expect("the C sources should be in capi/, in this crate or at the repository's root")
}

#[cfg(feature = "system")]
fn link_installed(capi: &Path) {
    let found =
        pkg_config::Config::new().atleast_version(env!("CARGO_PKG_VERSION")).probe("rushlight");
    match found {
        Ok(library) => {
            let include = env::join_paths(library.include_paths).expect("a list of paths");
            println!("cargo::metadata=include={}", include.to_string_lossy());
        }
        // The linker may know where it is, and `cargo check` does not need it at all.
        Err(reason) => {
            eprintln!("leaving it to the linker to find librushlight: {reason}");
            println!("cargo::rustc-link-lib=rushlight");
            println!("cargo::metadata=include={}", capi.join("include").display());
        }
    }
}

mod bundled {
    use std::path::{Path, PathBuf};
    use std::process::Command;
    use std::{env, fs, io};

    pub fn compile(capi: &Path) {
        let mut build = cc::Build::new();
        if build.get_compiler().is_like_msvc() {
            use_clang_cl(&mut build);
        } else if env::var("CARGO_CFG_TARGET_ARCH").is_ok_and(|arch| arch == "x86") {
            // The library refuses x87 arithmetic, which clang-cl does not use.
            build.flag("-msse2").flag("-mfpmath=sse");
        }
        let mut files = Vec::new();
        let mut add = |folder| list_c_files(&capi.join(folder), &mut files).expect(folder);
        add("src");
        if cfg!(feature = "cuda") {
            add("cuda");
        } else {
            build.define("RUSH_NO_CUDA", None);
        }
        files.sort();

        // The kernels are tuned for -O2, and are useless without it even in a debug build.
        build
            .files(files)
            .includes([capi.join("include"), capi.join("src"), capi.to_owned()])
            .std("c11")
            .opt_level(2)
            .debug(false)
            .warnings(false)
            .flag_if_supported("-fvisibility=hidden")
            .flag_if_supported("-fno-semantic-interposition")
            .compile("rushlight");

        let libraries: &[&str] = match env::var("CARGO_CFG_TARGET_OS").as_deref() {
            Ok("linux") => &["m", "dl", "pthread"],
            Ok("windows") => &["advapi32"],
            _ => &[],
        };
        for library in libraries {
            println!("cargo::rustc-link-lib={library}");
        }
        println!("cargo::metadata=include={}", capi.join("include").display());
    }

    /// The sources use the vector extensions and attributes of gcc and clang.
    fn use_clang_cl(build: &mut cc::Build) {
        if build.get_compiler().is_like_clang_cl() {
            return;
        }
        assert!(
            Command::new("clang-cl").arg("--version").output().is_ok(),
            "Rushlight needs clang-cl on this target. Install LLVM, or \"C++ Clang Compiler for \
             Windows\" in the Visual Studio Installer, and put clang-cl on PATH or in CC."
        );
        build.compiler("clang-cl");
    }

    fn list_c_files(folder: &Path, files: &mut Vec<PathBuf>) -> io::Result<()> {
        for entry in fs::read_dir(folder)? {
            let path = entry?.path();
            if path.is_dir() {
                list_c_files(&path, files)?;
            } else if path.extension().is_some_and(|extension| extension == "c") {
                files.push(path);
            }
        }
        Ok(())
    }
}

/// The output serves every target: it has no layout tests, and only Rust's own integer types.
#[cfg(feature = "bindgen")]
fn generate_bindings(capi: &Path) {
    let header = capi.join("include/rushlight/rushlight.h");
    let growing = growing::Structs::default();
    let bindings = bindgen::builder()
        .header(header.to_string_lossy())
        .allowlist_item("rush_.*|RUSH_.*")
        .default_macro_constant_type(bindgen::MacroTypeVariation::Signed)
        .rust_target(bindgen::RustTarget::stable(85, 0).expect("a version that bindgen knows"))
        .rust_edition(bindgen::RustEdition::Edition2024)
        .use_core()
        .derive_default(true)
        .no_default(growing::NAMES)
        .parse_callbacks(Box::new(growing.clone()))
        .generate_comments(false)
        .layout_tests(false)
        .merge_extern_blocks(true)
        .disable_header_comment()
        .generate()
        .expect("bindgen should parse the headers");

    let built = PathBuf::from(env::var_os("OUT_DIR").expect("Cargo sets OUT_DIR"));
    // tools/rust-bindings asks for a copy.
    println!("cargo::rerun-if-env-changed=RUSHLIGHT_BINDINGS_COPY");
    let copy = env::var_os("RUSHLIGHT_BINDINGS_COPY").map(PathBuf::from);
    for path in [built.join("bindings.rs")].into_iter().chain(copy) {
        let text =
            format!("// Generated by tools/rust-bindings. Do not edit.\n\n{bindings}{growing}");
        std::fs::write(path, text).expect("the bindings should be writable");
    }
}

/// The structs that begin with their `size`, and may gain fields or put a reserved one to use.
#[cfg(feature = "bindgen")]
mod growing {
    use std::cell::RefCell;
    use std::collections::BTreeSet;
    use std::fmt;
    use std::rc::Rc;

    use bindgen::FieldVisibilityKind;
    use bindgen::callbacks::{AttributeInfo, FieldInfo, ParseCallbacks};

    pub const NAMES: &str = "rush_.*_(options|stats|call|operation)";

    #[derive(Clone, Debug, Default)]
    pub struct Structs(Rc<RefCell<BTreeSet<String>>>);

    impl ParseCallbacks for Structs {
        fn field_visibility(&self, field: FieldInfo<'_>) -> Option<FieldVisibilityKind> {
            if field.field_name == "size" {
                self.0.borrow_mut().insert(field.type_name.into());
            }
            field.field_name.starts_with("reserved").then_some(FieldVisibilityKind::Private)
        }

        /// bindgen asks this after it has been through the fields.
        fn add_attributes(&self, item: &AttributeInfo<'_>) -> Vec<String> {
            self.0.borrow().get(item.name).map(|_| "#[non_exhaustive]".into()).into_iter().collect()
        }
    }

    impl fmt::Display for Structs {
        fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
            self.0.borrow().iter().try_for_each(|name| writeln!(f, "default_with_size!({name});"))
        }
    }
}
