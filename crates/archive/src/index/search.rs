//! Finds a query's words: FTS5 names the passages that may have them, and their text decides.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};
use std::ops::Range;

use rekindle_protocol::methods::Hit;
use rusqlite::Connection;

use super::query::Term;
use super::words::fold;
use super::{Indexed, Query, Result, excerpt, passage};

/// A word that is in no more passages than this is not common, however small the index is.
const FEW_PASSAGES: i64 = 100;

/// Where a search looks, and how much it returns.
pub struct Scope<'a> {
    pub admits: &'a dyn Fn(&Indexed) -> bool,
    /// Of the messages, in seconds since 1970.
    pub times: Range<i64>,
    pub most_conversations: usize,
    /// For each conversation.
    pub most_hits: usize,
}

pub struct Matching {
    pub conversation: Indexed,
    /// No one message has all the words.
    pub is_scattered: bool,
    /// Newest first.
    pub hits: Vec<Hit>,
}

/// The passages that may have some terms, by the key of their conversation, newest first.
type Candidates = HashMap<i64, Vec<Candidate>>;

struct Candidate {
    id: i64,
    reading: i64,
    newest: i64,
}

/// The conversations with all the words in one message, and then those with them anywhere.
pub fn search(db: &Connection, query: &Query, scope: &Scope<'_>) -> Result<Vec<Matching>> {
    let mut search = Search { db, scope, found: Vec::new(), ids: HashSet::new() };
    search.together(&query.terms)?;
    if query.terms.len() > 1 && !search.is_full() {
        search.scattered(&query.terms)?;
    }
    Ok(search.found)
}

struct Search<'a> {
    db: &'a Connection,
    scope: &'a Scope<'a>,
    found: Vec<Matching>,
    /// Those of `found`. Two agents may read one home, and a conversation is shown once.
    ids: HashSet<String>,
}

impl Search<'_> {
    fn is_full(&self) -> bool {
        self.found.len() >= self.scope.most_conversations
    }

    fn together(&mut self, terms: &[Term]) -> Result<()> {
        let candidates = self.candidates(terms)?;
        self.collect(&candidates, false, |search, key| {
            search.hits(&candidates[&key], terms, terms, search.scope.most_hits)
        })
    }

    /// A conversation has one hit for each term.
    fn scattered(&mut self, terms: &[Term]) -> Result<()> {
        let mut of_terms = Vec::new();
        for term in terms.chunks(1) {
            let candidates = self.candidates(term)?;
            if candidates.is_empty() {
                return Ok(());
            }
            of_terms.push((term, candidates));
        }
        // The rarest term rules out the most, and its hit says the most.
        of_terms.sort_by_key(|(_, candidates)| candidates.len());
        self.collect(&of_terms[0].1, true, |search, key| {
            let mut hits = Vec::<Hit>::new();
            if !of_terms.iter().all(|(_, candidates)| candidates.contains_key(&key)) {
                return Ok(hits);
            }
            for (term, candidates) in &of_terms {
                match search.hits(&candidates[&key], term, terms, 1)?.pop() {
                    Some(hit) if hits.contains(&hit) => {}
                    Some(hit) => hits.push(hit),
                    None => return Ok(Vec::new()),
                }
            }
            hits.truncate(search.scope.most_hits);
            hits.sort_by_key(|it| Reverse(it.time));
            Ok(hits)
        })
    }

    /// Goes through the conversations, newest first, until enough of them have hits.
    fn collect(
        &mut self,
        candidates: &Candidates,
        is_scattered: bool,
        hits_in: impl Fn(&Self, i64) -> Result<Vec<Hit>>,
    ) -> Result<()> {
        let mut order = Vec::from_iter(candidates.iter().map(|(key, all)| (all[0].newest, *key)));
        order.sort_unstable();
        while let Some((_, key)) = order.pop().filter(|_| !self.is_full()) {
            let conversation = Indexed::at(self.db, key)?;
            if self.ids.contains(&conversation.view.id) || !(self.scope.admits)(&conversation) {
                continue;
            }
            let hits = hits_in(self, key)?;
            if !hits.is_empty() {
                self.ids.insert(conversation.view.id.clone());
                self.found.push(Matching { conversation, is_scattered, hits });
            }
        }
        Ok(())
    }

    fn candidates(&self, terms: &[Term]) -> Result<Candidates> {
        let mut tokens = Vec::new();
        for token in terms.iter().flat_map(|it| &it.tokens) {
            tokens.extend(self.is_worth_asking(token)?.then_some(token.as_str()));
        }
        // With no tokens, as for punctuation, any passage may have the terms.
        let source = match tokens.is_empty() {
            true => "passages WHERE ?1 = ''",
            false => "words CROSS JOIN passages ON id = words.rowid WHERE words MATCH ?1",
        };
        let mut select = self.db.prepare_cached(&format!(
            "SELECT conversation, id, reading, newest FROM {source} AND newest >= ?2 AND oldest < ?3"
        ))?;
        let Range { start, end } = self.scope.times;
        let (mut rows, mut all) =
            (select.query((tokens.join(" AND "), start, end))?, Candidates::new());
        while let Some(row) = rows.next()? {
            let (conversation, id, reading, newest) = row.try_into()?;
            all.entry(conversation).or_default().push(Candidate { id, reading, newest });
        }
        all.values_mut().for_each(|it| it.sort_unstable_by_key(|it| (Reverse(it.reading), it.id)));
        Ok(all)
    }

    /// FTS5 is slow to merge all the words that begin with a common one, and would rule out little.
    fn is_worth_asking(&self, token: &str) -> Result<bool> {
        let Some(word) = token.strip_suffix('*') else { return Ok(true) };
        let mut select = self.db.prepare_cached(
            "SELECT count(*) <= ?2 OR 2 * count(*) <= (SELECT count(*) FROM passages)
             FROM words WHERE words MATCH ?1",
        )?;
        Ok(select.query_row((word, FEW_PASSAGES), |row| row.get(0))?)
    }

    /// The newest messages that have each of `needed`, with all of `marked` marked in them.
    fn hits(
        &self,
        passages: &[Candidate],
        needed: &[Term],
        marked: &[Term],
        most: usize,
    ) -> Result<Vec<Hit>> {
        let mut hits = Vec::new();
        for Candidate { id, .. } in passages {
            for said in passage::load(self.db, *id)? {
                let folded = fold(&said.text);
                if self.scope.times.contains(&said.time)
                    && needed.iter().all(|term| term.is_in(&said.text, &folded))
                {
                    hits.push(excerpt::hit(&said, &folded, marked));
                }
                if hits.len() >= most {
                    return Ok(hits);
                }
            }
        }
        Ok(hits)
    }
}
