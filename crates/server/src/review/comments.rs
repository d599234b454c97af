//! `review.read`, `review.edit` and `review.send`.

use std::hash::{DefaultHasher, Hash, Hasher};

use rekindle_agents::composer;
use rekindle_model::typing::{Prompt, Sender};
use rekindle_protocol::methods::{Comment, EditReview, ReadReview, Review, SendReview};
use rekindle_protocol::{Code, Error, Remedy};

use super::Subject;
use crate::Answer;
use crate::background::{Deadline, to_the_end};
use crate::db::{Durability, Reviewed};
use crate::panes::Owner;
use crate::server::Shared;

/// All the comments together, as the prompt that they make.
const LONGEST_PROMPT: usize = 256 << 10;
const LONGEST_ID: usize = 64;
/// The oldest marks give way.
const MOST_MARKS: usize = 5000;

pub(crate) async fn read(server: Shared, params: ReadReview) -> Answer<Review> {
    let (mut changes, deadline) = (server.reviews.subscribe(), Deadline::after(params.timeout_ms));
    loop {
        let reviewed = Subject::find(&server, &params.pane).await?.reviewed;
        let review = server.store.read(move |db| db.review(&reviewed)).await?;
        if params.changed_since != Some(review.version) {
            return Ok(review);
        }
        _ = deadline.limit("a change to the review", changes.changed()).await?;
    }
}

pub(crate) async fn edit(server: Shared, params: EditReview) -> Answer<Review> {
    let reviewed = Subject::find(&server, &params.pane).await?.reviewed;
    update(&server, reviewed, |review| apply(review, params)).await
}

pub(crate) async fn send(server: Shared, params: SendReview) -> Answer<Review> {
    let Subject { reviewed, addressee, task, .. } = Subject::find(&server, &params.pane).await?;
    let pane = addressee.ok_or_else(|| {
        let hint = match task {
            Some(task) => {
                Remedy::command(format!("task reset {}", task.name()), "starts one").into()
            }
            None => rekindle_model::Hint::from("start one there first"),
        };
        Error::new(
            Code::NotRunning,
            "there is no agent to send the comments to; they are kept",
            hint,
        )
    })?;
    to_the_end(async move {
        let of = reviewed.clone();
        let comments = server.store.read(move |db| db.review(&of)).await?.comments;
        if comments.is_empty() {
            return Err(Error::new(
                Code::Usage,
                "there are no comments to send",
                "write one first",
            ));
        }
        // With the same key, comments that a crash has left here after they were queued are not given twice.
        let mut hasher = DefaultHasher::new();
        comments.hash(&mut hasher);
        let key = format!("review-{:x}", hasher.finish());
        let text = composer::submittable(&Comment::prompt(&comments));
        let prompt = Prompt::new(key, text, Sender::Queue);
        Owner::of(&server, pane)?.queue(prompt, params.sender.as_deref()).await?;
        let take_out = move |review: &mut Review| {
            review.comments.retain(|it| !comments.contains(it));
            Ok(())
        };
        update(&server, reviewed, take_out).await
    })
    .await
}

async fn update(
    server: &Shared,
    reviewed: Reviewed,
    change: impl FnOnce(&mut Review) -> Answer<()> + Send + 'static,
) -> Answer<Review> {
    let changes = server.reviews.clone();
    let update = server.store.run(move |state| {
        let mut review = state.db.review(&reviewed)?;
        change(&mut review)?;
        review.version += 1;
        state.commit(Durability::Synced, |db| db.save_review(&reviewed, &review))?;
        changes.send_replace(());
        Ok(review)
    });
    update.await
}

fn apply(review: &mut Review, EditReview { comment, read, unread, .. }: EditReview) -> Answer<()> {
    let names = comment.iter().map(|it| &it.id).chain(&read);
    if names.into_iter().any(|it| !(1..=LONGEST_ID).contains(&it.len())) {
        let hint = format!("give one of 1 to {LONGEST_ID} bytes");
        return Err(Error::new(Code::Usage, "that id or digest is empty or too long", hint));
    }
    if let Some(comment) = comment {
        review.comments.retain(|it| it.id != comment.id);
        review.comments.extend(Some(comment).filter(|it| !it.text.trim().is_empty()));
        if Comment::prompt(&review.comments).len() > LONGEST_PROMPT {
            let message = format!("the comments would be longer than {} KiB", LONGEST_PROMPT >> 10);
            return Err(Error::new(
                Code::TooLarge,
                message,
                "send the others first, or quote fewer lines",
            ));
        }
    }
    review.read.retain(|it| ![&read, &unread].contains(&&Some(it.clone())));
    review.read.extend(read);
    review.read.drain(..review.read.len().saturating_sub(MOST_MARKS));
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_comment_is_replaced_by_its_id_and_deleted_with_its_text() {
        let mut review = Review::default();
        let mut put = |id: &str, text: &str| {
            let comment = Some(Comment { id: id.into(), text: text.into(), ..Comment::default() });
            apply(&mut review, EditReview { comment, ..EditReview::default() })
                .map_err(|it| it.code)?;
            Ok(String::from_iter(review.comments.iter().map(|it| it.text.as_str())))
        };
        assert_eq!(
            [put("1", "a"), put("2", "b"), put("2", "c"), put("1", " ")],
            ["a", "ab", "ac", "c"].map(|it| Ok(it.to_owned()))
        );
        assert_eq!(put("", "d"), Err(Code::Usage));
        assert_eq!(put("3", &"e".repeat(LONGEST_PROMPT)), Err(Code::TooLarge));
    }
}
