//! Runs every `console` block of the manual, in a scratch copy of the examples.

use std::path::Path;
use std::{env, fs, io};

fn copy(from: &Path, to: &Path) -> io::Result<()> {
    if from.is_file() {
        return fs::copy(from, to).map(drop);
    }
    fs::create_dir_all(to)?;
    from.read_dir()?.try_for_each(|entry| {
        let entry = entry?;
        copy(&entry.path(), &to.join(entry.file_name()))
    })
}

#[test]
fn the_manual_tells_the_truth() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../..").canonicalize().unwrap();
    let scratch = tempfile::tempdir().unwrap();
    copy(&root.join("examples"), &scratch.path().join("examples")).unwrap();
    env::set_current_dir(scratch.path()).unwrap();
    trycmd::TestCases::new()
        .register_bin("specwalk", Path::new(env!("CARGO_BIN_EXE_specwalk")))
        .case(root.join("README*.md"))
        .case(root.join("docs/*.md"));
}
