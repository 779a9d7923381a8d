//! Finding trace files, and writing them so that nothing is lost.

use super::Trace;
use crate::model::Error;
use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};

/// The `.ron` files at or below `path`, in order. A file that is named directly may have any name.
pub fn find_traces(path: &Path) -> Vec<Result<PathBuf, Error>> {
    find_files(path, |path| path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("ron")))
}

/// The `wanted` files below `path` in order, or `path` itself if it is a file.
pub fn find_files(path: &Path, wanted: fn(&Path) -> bool) -> Vec<Result<PathBuf, Error>> {
    let entries = walkdir::WalkDir::new(path).follow_links(true).sort_by_file_name().into_iter();
    let counts = |entry: &walkdir::DirEntry| {
        // Editors and macOS leave hidden companions such as `._trace.ron`.
        let is_hidden = entry.file_name().as_encoded_bytes().starts_with(b".");
        !entry.file_type().is_dir() && (entry.depth() == 0 || wanted(entry.path()) && !is_hidden)
    };
    let found = entries.filter(|entry| entry.as_ref().map_or(true, counts)).map(|entry| match entry {
        Ok(entry) => Ok(entry.into_path()),
        Err(error) => {
            let cause = error.io_error().map_or_else(|| error.to_string(), ToString::to_string);
            Err(Error::new(cause).within(error.path().unwrap_or(path).display()))
        }
    });
    found.collect()
}

/// `text` in a temporary file beside `path`, whole and on disk.
fn staged(path: &Path, text: &str) -> std::io::Result<tempfile::NamedTempFile> {
    let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    std::fs::create_dir_all(folder)?;
    // Unlike the default, this leaves the permissions to the umask.
    let mut file = tempfile::Builder::new().make_in(folder, |path| std::fs::File::create_new(path))?;
    file.write_all(text.as_bytes())?;
    file.as_file().sync_data()?;
    Ok(file)
}

fn cannot_write(path: &Path, error: &std::io::Error) -> Error {
    Error::new(format!("cannot write: {error}")).within(path.display())
}

/// An error unless a file can be written into `folder`.
pub fn check_writable(folder: &Path) -> Result<(), Error> {
    staged(&folder.join("test"), "test").map(drop).map_err(|error| cannot_write(folder, &error))
}

/// Replaces the file at `path` in one step: a reader, or a kill, finds the old text or the new.
pub fn write_atomically(path: &Path, text: &str) -> Result<(), Error> {
    let written = staged(path, text).and_then(|file| file.persist(path).map_err(|failure| failure.error));
    written.map(drop).map_err(|error| cannot_write(path, &error))
}

/// Writes `text` to `path`, unless a different file is there. Says whether `path` now holds `text`.
pub fn save_as(path: &Path, text: &str) -> Result<bool, Error> {
    match staged(path, text).map_err(|error| cannot_write(path, &error))?.persist_noclobber(path) {
        Ok(_) => Ok(true),
        Err(failure) if failure.error.kind() == ErrorKind::AlreadyExists => {
            Ok(std::fs::read(path).is_ok_and(|present| present == text.as_bytes()))
        }
        Err(failure) => Err(cannot_write(path, &failure.error)),
    }
}

/// `name` as part of a file's name, which neither a file system nor a command reads anything into.
pub fn plain_text(name: &str) -> String {
    let plain: String =
        name.chars().take(48).map(|c| if c.is_ascii_alphanumeric() { c } else { '-' }).collect();
    if plain.starts_with('-') { format!("_{plain}") } else { plain }
}

/// FNV-1a, because a file's name must be the same on every machine and in every release.
pub fn fingerprint(text: &str) -> u32 {
    text.bytes().fold(0x811c_9dc5, |hash, byte| (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193))
}

/// Writes `trace` into `folder`, under a name made of its model, its outcome, `tag` and a hash of its text.
pub fn save_in(folder: &Path, tag: &str, trace: &Trace) -> Result<PathBuf, Error> {
    let text = trace.to_string();
    let (model, property) =
        (plain_text(&trace.model.text), plain_text(trace.outcome.property().unwrap_or("pass")));
    let mut hash = fingerprint(&text);
    loop {
        let path = folder.join(format!("{model}-{property}{tag}-{hash:08x}.ron"));
        if save_as(&path, &text)? {
            return Ok(path);
        }
        hash = hash.wrapping_add(1);
    }
}
