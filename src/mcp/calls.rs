//! What each tool does.

use std::sync::atomic::Ordering::SeqCst;
use std::time::Duration;

use rmcp::model::JsonObject;
use serde_json::{Value, json};

use super::error::ToolError;
use super::tools::{
    ActArgs, Action, CloseArgs, ListArgs, NavigateArgs, Navigation, NetworkArgs, OpenArgs, SnapshotArgs, parse,
    wait_limit, web_url,
};
use super::{Server, shown};
use crate::driver::{Content, DriverError, FramedTab, Snapshot, Step};
use crate::{Journal, JournalOptions, JournalQuery};

const LOAD_TIMEOUT: Duration = Duration::from_secs(20);
const ACTION_TIMEOUT: Duration = Duration::from_secs(10);
const MAX_METHOD_CHARS: usize = 64;

type ToolResult = Result<Value, ToolError>;

impl Server {
    /// `None` if there is no such tool.
    pub(super) async fn call(&self, tool: &str, arguments: JsonObject) -> Option<ToolResult> {
        Some(match tool {
            "tab_open" => async { self.open(parse(arguments)?).await }.await,
            "tab_snapshot" => async { self.snapshot(parse(arguments)?).await }.await,
            "tab_navigate" => async { self.navigate(parse(arguments)?).await }.await,
            "tab_act" => async { self.act(parse(arguments)?).await }.await,
            "tab_list" => async { self.list(parse(arguments)?).await }.await,
            "tab_close" => async { self.close(parse(arguments)?).await }.await,
            "tab_network" if self.capture_network => async { self.network(parse(arguments)?).await }.await,
            _ => return None,
        })
    }

    async fn open(&self, args: OpenArgs) -> ToolResult {
        let url = web_url(&args.url)?;
        let journal = self.capture_network.then(|| {
            let secrets = self.secrets.clone();
            let options = JournalOptions::default().allow_undeclared_length(self.allow_undeclared_length);
            options.hide(move |text| secrets.hide(text))
        });
        let mut session = self.sessions.create(journal).await?;
        let tabs = session.tabs.get_mut();
        let opened = async {
            match tabs.activate(None).await?.navigate(url.as_str(), LOAD_TIMEOUT).await {
                // It has been dismissed. To fail here would leave no way to open a page that greets with alert().
                Err(DriverError::Dialog) => {}
                outcome => as_far_as_loaded(outcome)?,
            }
            tabs.snapshot(None, &self.secrets).await
        }
        .await;
        match opened {
            Ok(_) => self.sessions.keep(session),
            Err(_) => session.context.close().await,
        }
        opened
    }

    async fn snapshot(&self, args: SnapshotArgs) -> ToolResult {
        self.sessions.get(&args.session_id)?.tabs.lock().await.snapshot(args.tab_id.as_deref(), &self.secrets).await
    }

    async fn navigate(&self, args: NavigateArgs) -> ToolResult {
        enum NavigationGoal {
            Url(url::Url),
            History(Step),
        }
        let destination = match (args.action, args.url) {
            (Navigation::Goto, Some(url)) => NavigationGoal::Url(web_url(&url)?),
            (Navigation::Goto, None) => return Err(ToolError::invalid("url: goto needs one")),
            (_, Some(_)) => return Err(ToolError::invalid("url: only goto takes one")),
            (Navigation::Back, None) => NavigationGoal::History(Step::Back),
            (Navigation::Forward, None) => NavigationGoal::History(Step::Forward),
            (Navigation::Reload, None) => NavigationGoal::History(Step::Reload),
        };
        let session = self.sessions.get(&args.session_id)?;
        let mut tabs = session.tabs.lock().await;
        let tab = tabs.activate(None).await?;
        as_far_as_loaded(match destination {
            NavigationGoal::Url(url) => tab.navigate(url.as_str(), LOAD_TIMEOUT).await,
            NavigationGoal::History(step) => tab.step(step, LOAD_TIMEOUT).await,
        })?;
        tabs.snapshot(None, &self.secrets).await
    }

    async fn act(&self, args: ActArgs) -> ToolResult {
        args.check()?;
        let session = self.sessions.get(&args.session_id)?;
        let mut tabs = session.tabs.lock().await;
        let (tab, snapshot) = tabs.take_snapshot(&args.snapshot_id)?;
        let mut result = json!({"completed": 0, "failed": null, "snapshot": null});
        for (index, action) in args.actions.iter().enumerate() {
            if let Err(error) = self.perform(action, &tab, &snapshot).await {
                result["failed"] = json!({"index": index, "error": error.to_json(&self.secrets)});
                break;
            }
            result["completed"] = (index + 1).into();
        }
        // The model must learn what was done, even if the page cannot be read afterwards.
        match tabs.snapshot(None, &self.secrets).await {
            Ok(snapshot) => result["snapshot"] = snapshot,
            Err(error) if result["completed"] == 0 && !session.context.is_connected() => return Err(error),
            Err(error) => result["snapshot_error"] = error.to_json(&self.secrets),
        }
        Ok(result)
    }

    async fn perform(&self, action: &Action, tab: &FramedTab, snapshot: &Snapshot) -> Result<(), ToolError> {
        let element = |name: &str| {
            let found = snapshot.elements().enumerate().find(|(index, _)| shown::ref_name(*index) == name);
            let unknown = || ToolError::new("UNKNOWN_REF", "the snapshot has no element with that ref");
            found.map(|(_, (element, _))| element).ok_or_else(unknown)
        };
        let done = match action {
            Action::Click { r#ref } => tab.click(element(r#ref)?, ACTION_TIMEOUT).await,
            Action::Fill { r#ref, value } => tab.fill(element(r#ref)?, value, ACTION_TIMEOUT).await,
            Action::Press { r#ref, key } => tab.press(element(r#ref)?, key, ACTION_TIMEOUT).await,
            Action::FillSecret { r#ref, secret } => {
                let field = element(r#ref)?;
                let origins = tab.origins(field, ACTION_TIMEOUT).await?;
                let value = self.secrets.value_for(secret, &origins.frame, &origins.top);
                let value = value.map_err(|refusal| ToolError::new(refusal.code(), refusal))?;
                // A fill that fails may still have reached the page.
                self.has_filled_secret.store(true, SeqCst);
                tab.fill_in_place(field, value, ACTION_TIMEOUT).await
            }
            Action::Wait { text, timeout_ms } => {
                // Matched against the text as shown, or a secret could be guessed a letter at a time.
                let wanted = shown::one_line(text);
                let has_it = |page: &Content| shown::one_line(&shown::text_of(page, &self.secrets)).contains(&wanted);
                tab.wait_until(has_it, wait_limit(*timeout_ms)).await
            }
        };
        Ok(as_far_as_loaded(done)?)
    }

    async fn list(&self, _: ListArgs) -> ToolResult {
        let mut sessions = Vec::new();
        for session in self.sessions.list() {
            let Ok(tabs) = session.context.tabs().await else { continue };
            let listed = tabs.iter().take(super::tabs::MAX_LISTED_TABS);
            let listed = listed.map(|tab| json!({"tab_id": tab.id, "url": shown::url(&tab.url, &self.secrets)}));
            sessions.push(json!({"session_id": session.id, "tabs": listed.collect::<Value>()}));
        }
        Ok(json!({"sessions": sessions}))
    }

    async fn close(&self, args: CloseArgs) -> ToolResult {
        self.sessions.close(&args.session_id).await?;
        Ok(json!({"session_id": args.session_id, "closed": true}))
    }

    async fn network(&self, args: NetworkArgs) -> ToolResult {
        args.check()?;
        let journal = self.sessions.get(&args.session_id)?.journal.clone();
        let journal = journal.ok_or_else(|| ToolError::invalid("the server was started without --capture-network"))?;
        if let Some(response_id) = args.response_id {
            return self.read_body(&journal, response_id).await;
        }
        let mut query = JournalQuery::default().after_id(args.after_id.unwrap_or_default());
        query = args.max_items.into_iter().fold(query, JournalQuery::max_items);
        query = args.url_includes.into_iter().fold(query, JournalQuery::url_includes);
        let mut page = json!(journal.list(query).await);
        page["records"].as_array_mut().into_iter().flatten().for_each(|record| self.hide_in_method(record));
        Ok(page)
    }

    async fn read_body(&self, journal: &Journal, response_id: u64) -> ToolResult {
        self.check_gate()?;
        let read = journal.read(response_id).await;
        // A secret may have been filled while the body was on its way.
        self.check_gate()?;
        let mut response = json!(read?);
        let hidden = self.secrets.hide(response["body"].as_str().unwrap_or_default());
        if response["body"] != hidden {
            response["body"] = hidden.into();
            response["sha256"] = Value::Null;
        }
        self.hide_in_method(&mut response);
        Ok(json!({"response": response}))
    }

    fn check_gate(&self) -> Result<(), ToolError> {
        if self.has_filled_secret.load(SeqCst) && !self.secrets.allows_sensitive_artifacts() {
            let message = "a secret was filled, so bodies are withheld. The operator can allow them with \
                           allowSensitiveArtifacts in the --secret-config file";
            return Err(ToolError::new("SECRET_ARTIFACT_BLOCKED", message));
        }
        Ok(())
    }

    /// A page can send any word as a method.
    fn hide_in_method(&self, record: &mut Value) {
        let method = self.secrets.hide(record["method"].as_str().unwrap_or_default());
        record["method"] = shown::cut(method, MAX_METHOD_CHARS).into();
    }
}

/// A page with one resource that never arrives is still of use, and a snapshot shows how far it has come.
fn as_far_as_loaded(outcome: Result<(), DriverError>) -> Result<(), DriverError> {
    match outcome {
        Err(DriverError::StillLoading(_)) => Ok(()),
        outcome => outcome,
    }
}
