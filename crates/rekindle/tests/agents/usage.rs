//! Holds an agent's usage against what the mock model has logged.

use std::fs;
use std::ops::Range;

use rekindle_protocol::methods::Tokens;
use rekindle_protocol::usage::Spent;
use rekindle_testkit::{Instance, RealAgent, Uncounted, release, until};
use serde_json::{Value, json};

use crate::record;
use crate::run::Run;

/// In bytes. A request for a title has no tools, or one for its answer.
const SHORTEST_REAL_TOOLS: usize = 2000;

/// Each request counts once, through a subagent, a compaction, a resume and a fork, both in the
/// sums and in the panes. It renews `recordings/usage`.
pub(crate) fn sums(agent: &RealAgent) {
    let renews = std::env::var_os("UPDATE_EXPECT").is_some() && release() != "older";
    let instance = if renews { Instance::in_fixed_place(&agent.name) } else { Instance::default() };
    let run = Run::within(instance, agent);
    run.start("");
    run.uses_tool("%run touch made");
    run.uses_tool("%task %say sub");
    await_sums(&run, &["a"], &(0..0));
    let compaction = agent.usage.compact.as_ref().map_or(0..0, |command| compact(&run, command));
    await_sums(&run, &["a"], &compaction);

    if agent.can("reboot") {
        run.reboot();
        run.say("back");
    }
    let mut panes = vec!["a"];
    if agent.can("fork") {
        run.run("fork a --name b");
        run.run("prompt b '%say forked' --wait");
        panes.push("b");
    }
    let total = await_sums(&run, &panes, &compaction);
    if renews {
        run.power_off();
        let target = agent.folder().join("recordings/usage");
        _ = fs::remove_dir_all(&target);
        record::copy_transcripts(&run, &target.join("home"));
        fs::write(target.join("logged.json"), format!("{}\n", json!(total))).unwrap();
    }
}

/// Returns the places in the log of the requests that it took.
fn compact(run: &Run<'_>, command: &str) -> Range<usize> {
    let context = || run.show("a")["usage"]["context_tokens"].as_u64();
    let (start, before) = (requests(run).len(), context());
    run.run(&format!("prompt a {command}"));
    // No estimate is that of a request, since the mock's counts have nothing to do with the text.
    until("the context is that of the summary", || {
        let (all, now) = (requests(run), context());
        let is_of_request = all.iter().map(tokens).any(|it| Some(it.input + it.output) == now);
        all.len() > start && (before.is_none() || (now != before && !is_of_request))
    });
    run.say("after");
    start..requests(run).iter().position(|it| it.to_string().contains("%say after")).unwrap()
}

/// A subagent or a title may still be under way, so it waits until all agree.
fn await_sums(run: &Run<'_>, panes: &[&str], compaction: &Range<usize>) -> Spent {
    let counts = |json: &Value| Spent {
        cost_usd: None,
        ..serde_json::from_value(json.clone()).unwrap_or_default()
    };
    let mut last = [Spent::default(); 3];
    until("the log, the sums and the panes agree", || {
        let mut of_panes = Spent::default();
        panes.iter().for_each(|pane| of_panes += counts(&run.show(pane)["usage"]));
        let now = [logged(run, compaction), counts(&run.json("usage")["total"]), of_panes];
        if std::mem::replace(&mut last, now) != now {
            eprintln!("{now:?}");
        }
        now[0] == now[1] && now[1] == now[2]
    });
    last[0]
}

/// Without what the agent is known to leave out.
fn logged(run: &Run<'_>, compaction: &Range<usize>) -> Spent {
    let (lacks, mut sum) = (|what| run.agent.usage.uncounted.contains(&what), Spent::default());
    for (index, request) in requests(run).iter().enumerate() {
        let is_lacking = match compaction.contains(&index) {
            true => lacks(Uncounted::Compactions),
            false => {
                lacks(Uncounted::Titles)
                    && request["body"]["tools"].to_string().len() < SHORTEST_REAL_TOOLS
            }
        };
        let mut used = tokens(request);
        if lacks(Uncounted::Reasoning) {
            used.output -= request["tokens"]["reasoning"].as_u64().unwrap();
        }
        if !is_lacking {
            sum += used.into();
        }
    }
    sum
}

/// Those that a model has answered.
fn requests(run: &Run<'_>) -> Vec<Value> {
    let routes = ["/messages", "/responses", "/completions", "enerateContent"];
    let is_answered = |it: &Value| {
        let route = it["path"].as_str().unwrap().split('?').next().unwrap();
        routes.iter().any(|ending| route.ends_with(ending))
    };
    let log = run.model.requests();
    log.lines().filter_map(|line| serde_json::from_str(line).ok()).filter(is_answered).collect()
}

fn tokens(request: &Value) -> Tokens {
    serde_json::from_value(request["tokens"].clone()).unwrap()
}
