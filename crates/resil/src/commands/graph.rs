//! `resil graph`: draw control flow, dominators or calls.

use std::io::{Seek, Write};
use std::path::PathBuf;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use resil_ide::Graph;
use resil_swift::Form;

use crate::outcome::Outcome;
use crate::subject::SubjectArgs;
use crate::{functions, output, report};

/// The formats that Graphviz writes, apart from DOT itself. Their names are also the extensions of their files.
const FORMATS: &str = "ascii bmp cgimage cmap cmapx emf eps exr fig gd gd2 gif ico imap ismap jp2 jpe jpeg jpg json pct pdf \
    pic pict plain png pov ps ps2 psd sgi svg svgz tga tif tiff tk vml vmlz vrml wbmp webp xdot";

/// A picture of more blocks than this, with all their instructions, fits no screen.
const MANY_BLOCKS: usize = 40;

#[derive(clap::Args)]
#[command(after_help = "Examples:
  resil graph cfg app.sil deliver -o cfg.svg    Draw the function that has this in its name
  resil graph cfg --compact . Store.swift:40    Draw loops and costs, for a function in a package
  resil graph calls app.sil                     Print the whole file's call graph as DOT")]
pub(crate) struct Args {
    graph: Kind,

    #[command(flatten)]
    subject: SubjectArgs,

    /// For cfg: show each block's Swift lines and costs in place of its instructions, and box the loops
    #[arg(long)]
    compact: bool,

    /// Replace OUT with the graph: drawn by Graphviz for .svg, .png, .pdf and the like, else as DOT [default: standard output]
    #[arg(short, long, value_name = "OUT", default_value = "-", hide_default_value = true)]
    output: PathBuf,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Kind {
    /// Blocks and the branches between them
    Cfg,
    /// Blocks, each below its immediate dominator
    Dominators,
    /// The functions that the file has, or that one function reaches
    Calls,
    /// The functions that reach one function
    Callers,
}

pub(crate) fn run(args: Args) -> Result<Outcome> {
    let graph = match args.graph {
        Kind::Cfg if args.compact => Graph::CompactCfg,
        Kind::Cfg => Graph::Cfg,
        Kind::Dominators => Graph::Dominators,
        Kind::Calls => Graph::Calls,
        Kind::Callers => Graph::Callers,
    };
    ensure!(!args.compact || graph == Graph::CompactCfg, "--compact is only for `resil graph cfg`");
    let subject = args.subject.open(Form::Optimized)?.filter(|subject| matches!(subject.outcome, Outcome::Fine));
    let Some(subject) = subject else { return Ok(Outcome::InputHasErrors) };
    let (snapshot, file) = (subject.host.snapshot(), subject.file);
    let all = snapshot.functions(file)?;
    let function = args.subject.function.map(|name| functions::find(&snapshot, file, &all, &name)).transpose()?;
    let dot = snapshot.graph(file, graph, function.map(|function| function.symbol.as_str()))?.with_context(|| {
        format!("this function has no body in the file: {}", function.map(functions::title).unwrap_or_default())
    })?;
    let extension = args.output.extension().unwrap_or_default();
    let Some(format) = FORMATS.split(' ').find(|format| extension.eq_ignore_ascii_case(format)) else {
        output::write(&args.output, [dot.as_str()])?;
        return Ok(Outcome::Fine);
    };
    if graph == Graph::Cfg
        && let Some(function) = function
        && let Some(blocks) = snapshot.dominators(file, &function.symbol)?.filter(|blocks| blocks.len() > MANY_BLOCKS)
    {
        report::write_stderr(&format!("note: this function has {} blocks; --compact draws it smaller\n", blocks.len()));
    }
    output::write_bytes(&args.output, [draw(&dot, format)?.as_slice()])?;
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
