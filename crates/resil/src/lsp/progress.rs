//! Work that the editor shows while it lasts. Nothing is reported until the editor has accepted the token.

use std::sync::Arc;

use lsp_types::request::WorkDoneProgressCreate;
use lsp_types::{
    ProgressParams, ProgressParamsValue, ProgressToken, WorkDoneProgress, WorkDoneProgressBegin,
    WorkDoneProgressCreateParams, WorkDoneProgressReport, notification,
};
use parking_lot::Mutex;

use super::client::Client;

/// The work ends when this is dropped.
pub(super) struct Progress {
    client: Arc<Client>,
    token: i32,
    state: Arc<Mutex<State>>,
}

/// Whichever of the two comes second reports the end.
#[derive(Default)]
struct State {
    is_shown: bool,
    is_done: bool,
    /// The last step, until it has been reported.
    step: Option<String>,
}

impl Progress {
    pub(super) fn begin(client: &Arc<Client>, title: String) -> Progress {
        let progress = Progress { client: client.clone(), token: client.fresh_id(), state: Arc::default() };
        let (token, state) = (progress.token, progress.state.clone());
        let show = move |client: &Client| {
            let mut state = state.lock();
            state.is_shown = true;
            let begin = WorkDoneProgressBegin { title, message: state.step.take(), ..Default::default() };
            report(client, token, WorkDoneProgress::Begin(begin));
            if state.is_done {
                report(client, token, WorkDoneProgress::End(Default::default()));
            }
        };
        let params = WorkDoneProgressCreateParams { token: ProgressToken::Number(token) };
        client.ask_and_then::<WorkDoneProgressCreate>(params, Box::new(show));
        progress
    }

    pub(super) fn report(&self, step: &str) {
        let mut state = self.state.lock();
        state.step = Some(step.to_owned());
        if state.is_shown {
            let news = WorkDoneProgressReport { message: state.step.take(), ..Default::default() };
            report(&self.client, self.token, WorkDoneProgress::Report(news));
        }
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        let mut state = self.state.lock();
        state.is_done = true;
        if state.is_shown {
            report(&self.client, self.token, WorkDoneProgress::End(Default::default()));
        }
    }
}

fn report(client: &Client, token: i32, step: WorkDoneProgress) {
    let params = ProgressParams { token: ProgressToken::Number(token), value: ProgressParamsValue::WorkDone(step) };
    client.notify::<notification::Progress>(params);
}
