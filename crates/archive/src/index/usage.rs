//! What the conversations have spent. A request that several of them record counts for one.

use std::collections::HashMap;
use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind};

use jiff::Timestamp;
use jiff::civil::Date;
use jiff::tz::TimeZone;
use rekindle_agents::escaped::{from_os, to_path};
use rekindle_chat::Transcript;
use rekindle_chat::usage::{Expense, Meter};
use rekindle_protocol::usage::{Money, Quota, Spent};
use rusqlite::{Connection, OptionalExtension, Row};

use super::{Error, Indexed, Result, Shelf};

const COLUMNS: &str = "request, time, model, input, cached, output, cost, is_inherited";

/// What one conversation has spent, by day and model.
pub struct Spending {
    pub conversation: Indexed,
    pub sums: HashMap<(Date, String), Spent>,
}

/// The limits of an account, as one conversation has last heard of them.
pub struct Heard {
    pub conversation: Indexed,
    pub quotas: Vec<Quota>,
    pub time: i64,
}

/// Adds what the conversation with that key has recorded since it was last read.
pub(super) fn read(db: &Connection, conversation: i64, transcript: &Transcript) -> Result<()> {
    let (mut meter, mut saved) = (meter_of(db, conversation)?, Ok(()));
    let add = |expense| {
        if saved.is_ok() {
            saved = save(db, conversation, &expense);
        }
    };
    // A transcript that makes its reader panic costs no other conversation anything.
    _ = catch_unwind(AssertUnwindSafe(|| meter.read(transcript, add)));
    saved?;
    let (quotas, time) = meter.quotas();
    let state = serde_json::to_string(&meter).map_err(std::io::Error::other)?;
    let has_others = meter.other_files().next().is_some();
    let row = (conversation, (!quotas.is_empty()).then_some(time), has_others, state);
    let save = "REPLACE INTO meters SELECT ?1, ?2, ?3, ?4
                WHERE NOT EXISTS (SELECT * FROM meters WHERE (conversation, state) = (?1, ?4))";
    db.prepare_cached(save)?.execute(row)?;
    Ok(())
}

/// Reads on in the subagents of the conversations that were in use after `since`. One that works in the
/// background goes on spending while its parent writes nothing.
pub(super) fn follow_subagents(db: &Connection, shelf: &Shelf, since: i64) -> Result<()> {
    let select = "SELECT key, id, file FROM meters CROSS JOIN conversations ON key = conversation
                  WHERE has_others AND (agent, home) = (?, ?) AND time > ?";
    let recent: Vec<(i64, String, String)> = db
        .prepare_cached(select)?
        .query_map((&shelf.agent.id, from_os(&shelf.home), since), |row| row.try_into())?
        .collect::<rusqlite::Result<_>>()?;
    recent.into_iter().try_for_each(|(key, id, file)| {
        read(db, key, &Transcript::at(&shelf.agent, &id, to_path(&file)))
    })
}

fn meter_of(db: &Connection, conversation: i64) -> Result<Meter> {
    let mut select = db.prepare_cached("SELECT state FROM meters WHERE conversation = ?")?;
    let state: Option<String> = select.query_row([conversation], |row| row.get(0)).optional()?;
    state.map_or(Ok(Meter::default()), |it| serde_json::from_str(&it).map_err(|_| Error::Damaged))
}

fn save(db: &Connection, conversation: i64, new: &Expense) -> Result<()> {
    let select = format!("SELECT {COLUMNS} FROM expenses WHERE (conversation, request) = (?, ?)");
    let known =
        db.prepare_cached(&select)?.query_row((conversation, new.key), expense).optional()?;
    if known.is_some_and(|known| !new.outranks(&known)) {
        return Ok(());
    }
    let Expense { key, time, model, spent, is_inherited } = new;
    let [input, cached, output] =
        [spent.input_tokens, spent.cached_tokens, spent.output_tokens].map(u64::cast_signed);
    let cost = spent.cost_usd.map(|it| it.0.cast_signed());
    db.prepare_cached("REPLACE INTO expenses VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)")?.execute((
        conversation,
        key,
        time,
        model,
        input,
        cached,
        output,
        cost,
        is_inherited,
    ))?;
    Ok(())
}

fn expense(row: &Row<'_>) -> rusqlite::Result<Expense> {
    let count = |column| row.get(column).map(i64::cast_unsigned);
    let spent = Spent {
        input_tokens: count(3)?,
        cached_tokens: count(4)?,
        output_tokens: count(5)?,
        cost_usd: row.get::<_, Option<i64>>(6)?.map(|it| Money(it.cast_unsigned())),
    };
    let (key, time, model) = (row.get(0)?, row.get(1)?, row.get(2)?);
    Ok(Expense { key, time, model, spent, is_inherited: row.get(7)? })
}

/// The requests that were made in `times`, in the conversations that are on the `shelves`. Where two
/// agents share a home, a request counts for the one whose shelf comes first.
pub fn spending(
    db: &Connection,
    shelves: &[Shelf],
    times: Range<i64>,
    zone: &TimeZone,
) -> Result<Vec<Spending>> {
    let mut all = Vec::new();
    for key in keys(db, "SELECT conversation FROM meters")? {
        let conversation = Indexed::at(db, key)?;
        let shelf = shelves.iter().position(|it| it.shows(&conversation));
        all.extend(shelf.map(|at| ((at, key), Spending { conversation, sums: HashMap::new() })));
    }
    all.sort_unstable_by_key(|it| it.0);
    let places = all.iter().enumerate().map(|(place, ((_, key), _))| (*key, place)).collect();
    each_request(db, &places, &times, |place, Expense { time, model, spent, .. }| {
        if let Ok(time) = Timestamp::from_second(time) {
            let Spending { sums, .. } = &mut all[place].1;
            *sums.entry((zone.to_datetime(time).date(), model)).or_default() += spent;
        }
    })?;
    Ok(all.into_iter().map(|it| it.1).filter(|it| !it.sums.is_empty()).collect())
}

/// Hands on the best record of each request, with the place of the conversation that has it.
/// `places` has those of the conversations that count, by their keys, and the lowest wins a tie.
fn each_request(
    db: &Connection,
    places: &HashMap<i64, usize>,
    times: &Range<i64>,
    mut count: impl FnMut(usize, Expense),
) -> Result<()> {
    let mut select = db.prepare(&format!(
        "SELECT {COLUMNS}, conversation FROM expenses
         WHERE request IN (SELECT request FROM expenses WHERE time >= ? AND time < ?)
         ORDER BY request"
    ))?;
    let (mut rows, mut best) = (select.query((times.start, times.end))?, None::<(usize, Expense)>);
    let mut settle = |best: Option<(usize, Expense)>| {
        best.filter(|it| times.contains(&it.1.time)).into_iter().for_each(|it| count(it.0, it.1));
    };
    while let Some(row) = rows.next()? {
        let Some(&place) = places.get(&row.get(8)?) else { continue };
        let next = expense(row)?;
        settle(best.take_if(|(_, best)| best.key != next.key));
        let beats = |(at, best): &(usize, Expense)| {
            next.outranks(best) || (place < *at && !best.outranks(&next))
        };
        if best.as_ref().is_none_or(beats) {
            best = Some((place, next));
        }
    }
    settle(best);
    Ok(())
}

/// The latest for each agent's home.
pub fn quotas(db: &Connection, shelves: &[Shelf]) -> Result<Vec<Heard>> {
    let mut all = Vec::<Heard>::new();
    let newest_first =
        "SELECT conversation FROM meters WHERE quota_time NOT NULL ORDER BY quota_time DESC";
    for key in keys(db, newest_first)? {
        let conversation = Indexed::at(db, key)?;
        if shelves.iter().any(|it| it.shows(&conversation))
            && all.iter().all(|it| it.conversation.home != conversation.home)
        {
            let meter = meter_of(db, key)?;
            let (quotas, time) = meter.quotas();
            all.push(Heard { conversation, quotas: quotas.to_vec(), time });
        }
    }
    Ok(all)
}

fn keys(db: &Connection, select: &str) -> Result<Vec<i64>> {
    Ok(db.prepare(select)?.query_map([], |row| row.get(0))?.collect::<rusqlite::Result<_>>()?)
}
