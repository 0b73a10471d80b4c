//! `resil graph`: draw control flow, dominators or calls.

use std::io::{Seek, Write};
use std::mem::ManuallyDrop;
use std::path::PathBuf;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use resil_ide::{Graph, Host};

use crate::imports::ImportFlags;
use crate::outcome::Outcome;
use crate::{functions, open, output};

/// The extensions of pictures. Graphviz has the same names for their formats.
const PICTURES: &[&str] = &[
    "bmp", "eps", "gif", "ico", "jp2", "jpe", "jpeg", "jpg", "pdf", "png", "ps", "svg", "svgz", "tif", "tiff", "webp",
];

#[derive(clap::Args)]
#[command(after_help = "Examples:
  resil graph cfg app.sil deliver -o cfg.svg    Draw the function that has this in its name
  resil graph calls app.sil                     Print the whole file's call graph as DOT")]
pub(crate) struct Args {
    graph: Kind,

    /// The SIL to read, or - for standard input
    file: PathBuf,

    /// A symbol, or part of a demangled name [default: every function with a body]
    function: Option<String>,

    /// Replace OUT with the graph: drawn by Graphviz for .svg, .png, .pdf and the like, else as DOT [default: standard output]
    #[arg(short, long, value_name = "OUT", default_value = "-", hide_default_value = true)]
    output: PathBuf,

    #[command(flatten)]
    imports: ImportFlags,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Kind {
    /// Blocks and the branches between them
    Cfg,
    /// Blocks, each below its immediate dominator
    Dominators,
    /// The functions that the file has, or that one function reaches
    Calls,
}

pub(crate) fn run(args: Args) -> Result<Outcome> {
    let mut host = ManuallyDrop::new(Host::batch_with_imports(args.imports.loader()));
    let Some(file) = open::well_formed(&mut host, &args.file)? else { return Ok(Outcome::InputHasErrors) };
    let snapshot = host.snapshot();
    let all = snapshot.functions(file)?;
    let function = args.function.map(|name| functions::find(&all, &name)).transpose()?;
    let graph = match args.graph {
        Kind::Cfg => Graph::Cfg,
        Kind::Dominators => Graph::Dominators,
        Kind::Calls => Graph::Calls,
    };
    let dot = snapshot.graph(file, graph, function.map(|function| function.symbol.as_str()))?.with_context(|| {
        format!("this function has no body in the file: {}", function.map(functions::title).unwrap_or_default())
    })?;
    let extension = args.output.extension().unwrap_or_default();
    match PICTURES.iter().find(|format| extension.eq_ignore_ascii_case(format)) {
        Some(format) => output::write_bytes(&args.output, [draw(&dot, format)?.as_slice()])?,
        None => output::write(&args.output, [dot.as_str()])?,
    }
    Ok(Outcome::Fine)
}

fn draw(dot: &str, format: &str) -> Result<Vec<u8>> {
    let mut input = tempfile::tempfile().context("cannot make a temporary file")?;
    input.write_all(dot.as_bytes()).and_then(|()| input.rewind()).context("cannot write a temporary file")?;
    let drawn = Command::new("dot").arg(format!("-T{format}")).stdin(input).stderr(Stdio::inherit()).output();
    let drawn = drawn.with_context(|| {
        format!(
            "{} needs Graphviz's `dot` on PATH; install Graphviz, or leave out -o to get DOT",
            format.to_uppercase()
        )
    })?;
    ensure!(drawn.status.success(), "Graphviz's `dot` failed ({})", drawn.status);
    Ok(drawn.stdout)
}
