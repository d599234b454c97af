//! Builds the page with npm, away from the source tree. Without npm, Rekindle is built without it.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs, io};

const SOURCES: [&str; 5] = ["package.json", "package-lock.json", "tsconfig.json", "src", "static"];

fn main() -> io::Result<()> {
    let out = PathBuf::from(env::var_os("OUT_DIR").ok_or(io::ErrorKind::NotFound)?);
    SOURCES.iter().for_each(|name| println!("cargo::rerun-if-changed=page/{name}"));
    let files = match build(&out.join("page")) {
        Ok(files) => format!("Ok(&[{files}])"),
        Err(cause) if env::var_os("REKINDLE_NEEDS_PAGE").is_some() => return Err(cause),
        Err(cause) => {
            println!("cargo::warning=`rekindle web` will not work, because {cause}");
            // What does not exist counts as changed, so the next build tries again.
            println!("cargo::rerun-if-changed={}", out.join("missing").display());
            format!("Err({:?})", cause.to_string())
        }
    };
    fs::write(out.join("files.rs"), files)
}

/// Returns the entries of a table of its files.
fn build(work: &Path) -> io::Result<String> {
    let (lock, installed) = (fs::read("page/package-lock.json")?, work.join("installed.json"));
    let bundle = work.join("bundle");
    for stale in ["src", "static", "bundle"] {
        _ = fs::remove_dir_all(work.join(stale));
    }
    SOURCES.iter().try_for_each(|name| copy(&Path::new("page").join(name), &work.join(name)))?;
    if fs::read(&installed).ok().as_ref() != Some(&lock) {
        npm(work, &["ci", "--omit=dev", "--ignore-scripts", "--no-audit", "--no-fund"])?;
        fs::write(installed, lock)?;
    }
    copy(&work.join("static"), &bundle)?;
    npm(work, &["run", "bundle"])?;
    let entry =
        |it: fs::DirEntry| format!("({:?}, include_bytes!({:?})),", it.file_name(), it.path());
    let mut entries =
        fs::read_dir(bundle)?.map(|it| it.map(entry)).collect::<io::Result<Vec<_>>>()?;
    entries.sort();
    Ok(entries.concat())
}

fn copy(from: &Path, to: &Path) -> io::Result<()> {
    if from.is_dir() {
        return fs::read_dir(from)?.try_for_each(|entry| {
            let name = entry?.file_name();
            copy(&from.join(&name), &to.join(name))
        });
    }
    to.parent().map_or(Ok(()), fs::create_dir_all)?;
    fs::write(to, fs::read(from)?)
}

fn npm(directory: &Path, arguments: &[&str]) -> io::Result<()> {
    let output = Command::new("npm").args(arguments).current_dir(directory).output();
    let output = output.map_err(|cause| match cause.kind() {
        io::ErrorKind::NotFound => io::Error::other("npm was not found"),
        _ => cause,
    })?;
    let complaint = String::from_utf8_lossy(&output.stderr);
    let start = Vec::from_iter(complaint.split_whitespace().take(40)).join(" ");
    let failure = || io::Error::other(format!("`npm {}` failed: {start}", arguments[0]));
    output.status.success().then_some(()).ok_or_else(failure)
}
