//! The broker's own actions.

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use netproof_actors::{Mark, Named};
use serde::Deserialize;
use serde_json::{Value, json};

use super::broker::Broker;
use super::proof;
use super::protocol::{Action, Code, Refusal, Reply, Request, RequestDeadline, fields};
use super::served::Served;
use super::window_edges::{self, Opening};
use crate::artifact::parse_summary;
use crate::canaries::{OF_PROCESS, named_in};
use crate::definitions::WINDOW_OPTIONS;
use crate::hud;
use crate::visit::Reach;
use crate::{Assertion, DeviceError, Error, WindowSpec};

const RESOLVE_INTERVAL: Duration = Duration::from_millis(25);

#[derive(Deserialize)]
struct WindowParams {
    id: String,
    #[serde(default)]
    canaries: Named,
}

/// A misspelt `tabs` would otherwise close every tab.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct FinishParams {
    id: String,
    tabs: Option<Vec<String>>,
    #[serde(default)]
    canaries: Named,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Search {
    name_includes: Option<String>,
}

#[derive(Deserialize)]
struct ChoiceParams {
    name: Option<String>,
}

pub async fn answer(broker: &Broker, request: Request, deadline: RequestDeadline) -> Reply {
    let Request { action, device_id, mut params, .. } = request;
    OF_PROCESS.write().add(named_in(&params));
    let device_id = device_id.as_deref();
    let device = || deadline.bound(broker.devices.find(device_id));
    let window_id = || fields::<WindowParams>(json!({"id": params["id"]})).map(|window| window.id);
    match action.ok_or_else(|| Refusal::invalid("action is missing; give one, such as capture-start"))? {
        Action::CaptureStart => {
            let (id, spec) = (window_id()?, fields(params)?);
            window_edges::start(device().await?, id, Opening::Window(spec), deadline).await
        }
        Action::RunStart => {
            let id = window_id()?;
            let for_runs = WINDOW_OPTIONS.iter().filter(|option| option.is_marked("x-run"));
            let given = json!(fields::<WindowSpec>(params)?);
            let options = for_runs.map(|option| option.name).chain(["id"]).map(|name| (name, given[name].clone()));
            let spec = fields(options.collect())?;
            window_edges::start(device().await?, id, Opening::Run(spec), deadline).await
        }
        Action::CaptureEnd => {
            let WindowParams { id, canaries } = fields(params)?;
            let device = deadline.bound(holder(broker, device_id, &id)).await?;
            window_edges::end(device, id, canaries, Reach::default(), deadline).await
        }
        Action::CaptureFinish => {
            let FinishParams { id, tabs, canaries } = fields(params)?;
            let device = deadline.bound(holder(broker, device_id, &id)).await?;
            let reach = tabs.map_or_else(|| device.observer.whole_reach(), Reach::of_tabs);
            window_edges::end(device, id, canaries, reach, deadline).await
        }
        Action::CaptureGive => {
            let WindowParams { id, canaries } = fields(params)?;
            let device = deadline.bound(holder(broker, device_id, &id)).await?;
            Ok(device.observer.give_canaries(&id, canaries.iter()).await.map(|()| json!({}))?)
        }
        Action::RestartWorker => {
            let restarting = async { Ok(broker.devices.find(device_id).await?.observer.restart_worker().await?) };
            deadline.bound(restarting).await.map(|()| json!({}))
        }
        Action::CaptureUntilAct => {
            let id = window_id()?;
            let watching =
                async { Ok(holder(broker, device_id, &id).await?.observer.stop_at_next_act(id.clone()).await?) };
            deadline.bound(watching).await.map(|()| json!({}))
        }
        Action::RunMark => {
            let (id, mark) = (window_id()?, fields::<Mark>(params)?);
            let marking = async { Ok(holder(broker, device_id, &id).await?.observer.mark(&id, mark).await?) };
            deadline.bound(marking).await.map(|()| json!({}))
        }
        Action::ListTargets => Ok(attached(&broker.devices.all(), &["deviceId", "name"]).into()),
        Action::ListTargetIdentities => Ok(attached(&broker.devices.all(), &["deviceId", "name", "generation"]).into()),
        Action::ResolveTargets => {
            let part = fields::<Search>(params)?.name_includes.unwrap_or_default();
            resolve(broker, &part.to_lowercase(), deadline).await
        }
        Action::HudUpdate if broker.devices.browser().is_some() => {
            Err(Refusal::invalid("hud-update is for mobile devices, and this broker has a browser"))
        }
        Action::HudUpdate => {
            let step = params.get_mut("step").map(Value::take);
            let mut step =
                step.ok_or_else(|| Refusal::invalid("step is missing; give an object, or null to hide the HUD"))?;
            hud::check(&step).map_err(Refusal::invalid)?;
            OF_PROCESS.read().scrub_json(&mut step);
            let version = deadline.bound(broker.devices.find_at_once(device_id)).await?.queue_step(step);
            Ok(json!({"status": "queued", "version": version}))
        }
        Action::Stats => {
            let mut stats = json!(deadline.bound(broker.devices.find_at_once(device_id)).await?.observer.stats());
            stats["clients"] = broker.subscribers.count().into();
            Ok(stats)
        }
        Action::Assert => assert(params, deadline).await,
        Action::PlanProof => proof::plan(params),
        Action::Describe => deadline.bound(describe(broker, device_id)).await,
        Action::ChooseDevice => deadline.bound(choose(broker, fields(params)?)).await,
    }
}

/// A large summary takes a while, and other clients must not wait for it.
async fn assert(mut params: Value, deadline: RequestDeadline) -> Reply {
    let judge = move || {
        let summary = params.as_object_mut().and_then(|params| params.remove("summary"));
        let summary = summary.ok_or_else(|| Refusal::invalid("summary is missing; give what capture-end gave"))?;
        // The broker's folder is not its client's, and opening a pipe would wait for a writer.
        if params["baseline"].as_str().map(Path::new).is_some_and(|path| !(path.is_absolute() && path.is_file())) {
            return Err(Refusal::invalid("baseline must be the absolute path of a file, or the JSON that it holds"));
        }
        let assertion: Assertion = fields(params)?;
        assertion.validate().map_err(Refusal::invalid)?;
        let summary = parse_summary(Path::new("summary"), &summary.to_string()).map_err(Refusal::invalid)?;
        Ok(json!(assertion.judge(&summary).map_err(Refusal::invalid)?))
    };
    let judged = deadline.wait(tokio::task::spawn_blocking(judge)).await;
    judged.ok_or_else(|| deadline.missed("the checks took too long"))?.map_err(|it| Refusal::new(Code::Stopped, it))?
}

/// No match is an answer and not a refusal, because the device may yet come.
async fn choose(broker: &Broker, choice: ChoiceParams) -> Reply {
    match broker.devices.choose(choice.name).await {
        Ok(id) => Ok(json!({"deviceId": id})),
        Err(error @ DeviceError::Ambiguous { .. }) => Err(Error::from(error).into()),
        Err(error) => Ok(json!({"deviceId": null, "reason": error.to_string()})),
    }
}

/// A window that was started without a device id can be ended without one, though other devices have come since.
async fn holder(broker: &Broker, device_id: Option<&str>, window: &str) -> Reply<Arc<Served>> {
    let mut holders = broker.devices.all();
    holders.retain(|device| device_id.is_none() && device.windows.has(window));
    match <[_; 1]>::try_from(holders) {
        Ok([only]) => Ok(only),
        Err(_) => broker.devices.find_at_once(device_id).await,
    }
}

/// These keys of each device that is attached.
fn attached(devices: &[Arc<Served>], keys: &[&str]) -> Vec<Value> {
    let identity = |device: &Arc<Served>| {
        let (now, name) = (device.attachment(), device.last_seen()?.name);
        let all = json!({"deviceId": device.id(), "name": name, "generation": now.generation, "ready": now.ready});
        now.ready.then(|| keys.iter().map(|key| (*key, all[key].clone())).collect())
    };
    devices.iter().filter_map(identity).collect()
}

/// Waits for a match, and then a moment for the other matches that are being attached.
async fn resolve(broker: &Broker, part: &str, deadline: RequestDeadline) -> Reply {
    let fits = |device: &Arc<Served>| {
        device
            .last_seen()
            .is_some_and(|seen| [seen.name, seen.title].iter().any(|name| name.to_lowercase().contains(part)))
    };
    let searching = async {
        let mut was_found = false;
        loop {
            let matches: Vec<_> = broker.devices.all().into_iter().filter(fits).collect();
            matches.iter().for_each(|device| device.wake());
            let found = attached(&matches, &["deviceId", "generation", "name", "ready"]);
            if !found.is_empty() && (was_found || found.len() == matches.len()) {
                return found.into();
            }
            was_found = !found.is_empty();
            drop(matches);
            tokio::time::sleep(RESOLVE_INTERVAL).await;
        }
    };
    deadline.wait(searching).await.ok_or_else(|| {
        let names: Vec<_> = broker.devices.all().iter().filter_map(|device| Some(device.last_seen()?.title)).collect();
        deadline.missed(format_args!("no attached device has {part:.100} in its name; the broker knows {names:?}"))
    })
}

async fn describe(broker: &Broker, device_id: Option<&str>) -> Reply {
    let browser = broker.devices.browser();
    let devices = match device_id {
        Some(_) => vec![broker.devices.find(device_id).await?],
        None => broker.devices.all(),
    };
    let mut targets = Vec::new();
    for device in devices.iter().filter(|device| device.is_listed()) {
        targets.extend(device.observer.targets().await.unwrap_or_default());
    }
    Ok(json!({
        "device": browser.and_then(|browser| browser.id()).unwrap_or("mobile"),
        "cdpUrl": broker.cdp_url(),
        "extensionId": browser.and_then(|browser| browser.observer.extension_id()),
        "targets": targets,
    }))
}
