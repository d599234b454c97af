//! Stores a large document in parts, so that a small change to it is a small write.
//!
//! A pane may hold a long prompt, and the layout or a host's mirror hundreds of panes. The text
//! itself decides where it is cut, so the parts around a change stay as they are.

use std::collections::HashSet;
use std::hash::{DefaultHasher, Hasher};

use fastcdc::v2020::FastCDC;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::{Db, DbError, DbResult, Writer};

const LARGEST_WHOLE: usize = 12 << 10;
/// The least, the usual and the most.
const PART_BYTES: [usize; 3] = [512, 2 << 10, 8 << 10];

impl Db {
    /// `stored` is what [`Writer::put_document`] returned.
    pub(super) fn document<T: DeserializeOwned>(&self, owner: &str, stored: &str) -> DbResult<T> {
        let damaged = |cause| DbError::Damaged(format!("{owner} cannot be read: {cause}"));
        let Ok(sums) = serde_json::from_str::<Vec<i64>>(stored) else {
            return serde_json::from_str(stored).map_err(damaged);
        };
        let sql = "SELECT coalesce((SELECT bytes FROM parts WHERE owner = ? AND sum = ?), x'00')";
        let (mut select, mut json) = (self.connection.prepare_cached(sql)?, Vec::new());
        for sum in sums {
            json.extend(select.query_row((owner, sum), |row| row.get::<_, Vec<u8>>(0))?);
        }
        serde_json::from_slice(&json).map_err(damaged)
    }
}

impl Writer<'_> {
    /// Returns what the owner's row is to hold: the JSON itself, or the list of its parts.
    pub(super) fn put_document(&self, owner: &str, value: &impl Serialize) -> DbResult<String> {
        let json = serde_json::to_string(value)?;
        if json.len() <= LARGEST_WHOLE {
            return self.delete_document(owner).map(|()| json);
        }
        let mut select = self.0.prepare_cached("SELECT sum FROM parts WHERE owner = ?")?;
        let old: HashSet<i64> =
            select.query_map([owner], |row| row.get(0))?.collect::<Result<_, _>>()?;
        let ([least, usual, most], mut sums) = (PART_BYTES, Vec::new());
        for part in FastCDC::new(json.as_bytes(), least, usual, most) {
            let (bytes, mut hasher) =
                (&json.as_bytes()[part.offset..][..part.length], DefaultHasher::new());
            hasher.write(bytes);
            let sum = hasher.finish().cast_signed();
            if !old.contains(&sum) {
                self.run("INSERT OR IGNORE INTO parts VALUES (?, ?, ?)", (owner, sum, bytes))?;
            }
            sums.push(sum);
        }
        for unused in old.difference(&HashSet::from_iter(sums.iter().copied())) {
            self.run("DELETE FROM parts WHERE owner = ? AND sum = ?", (owner, unused))?;
        }
        Ok(serde_json::to_string(&sums)?)
    }

    pub(super) fn delete_document(&self, owner: &str) -> DbResult<()> {
        self.run("DELETE FROM parts WHERE owner = ?", [owner])
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;
    use crate::db::Durability;

    #[test]
    fn a_small_change_writes_few_parts_and_leaves_none_unused() {
        let directory = tempfile::tempdir().unwrap();
        let mut db = Db::open(&directory.path().join("db")).unwrap();
        let long = String::from_iter((0..40_000).map(|it| format!("{it}é")));
        let mut changes = Vec::new();
        for value in [json!({ "a": 1, "b": long }), json!({ "a": 22, "b": long }), json!({})] {
            let before = db.connection.total_changes();
            let stored =
                db.write(Durability::Replayable, |it| it.put_document("p1", &value)).unwrap();
            assert_eq!(db.document::<Value>("p1", &stored).unwrap(), value);
            changes.push(db.connection.total_changes() - before);
        }
        assert!(changes[0] > 50 && changes[1] == 2 && changes[2] == changes[0], "{changes:?}");
    }
}
