//! resil, with nothing added.

// Unlike the system allocator it asks for huge pages, which spares a cold run most of its page faults.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    resil::Tool::new().run()
}
