//! The `specwalk` command. It reads options, calls the library, and prints.
//!
//! Each module imports only those before it: `progress`, `interrupt`, `extension`, `guard` and
//! `help`; `options` and `output`; the commands that have a file (`xtuml`, `export`, `pict`, `run`,
//! `serve`, `simulate`); `args`, which declares the command line; and `commands`, which carries it
//! out.

mod args;
mod commands;
mod export;
mod extension;
mod guard;
mod help;
mod interrupt;
mod options;
mod output;
mod pict;
mod progress;
mod run;
mod serve;
mod simulate;
mod xtuml;

use std::process::ExitCode;

use specwalk::Status;

/// Mutants and reports are many small values, which the system's allocator is slow to make and free.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Models may recurse deeply, and some platforms give the main thread only 1 MB.
const STACK_BYTES: usize = 256 << 20;

fn main() -> ExitCode {
    let run = || {
        if let Some(words) = pict::arguments() {
            pict::exit(&words);
        }
        let (cli, settings) = args::parse();
        let (json, verbose) = (cli.command.wants_json(), cli.verbose);
        commands::run(cli, settings).unwrap_or_else(|error| {
            let status = match () {
                _ if error.is_bug() => Status::Bug,
                _ if error.is_stopped() => Status::Undecided,
                _ => Status::Unusable,
            };
            output::unusable(error, json, verbose);
            status
        })
    };
    let status = match std::thread::Builder::new().stack_size(STACK_BYTES).spawn(run) {
        Ok(thread) => thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)),
        Err(_) => run(),
    };
    if interrupt::has_come() {
        output::say("interrupted: what was not settled by then is undecided\n");
        return ExitCode::from(interrupt::EXIT_CODE);
    }
    ExitCode::from(status as u8)
}
