//! The emulator's grid, with its departures from xterm put right.
//!
//! The parser drives this in place of the grid. What is neither corrected nor passed on here, such as
//! graphics, does nothing. `tests/like_tmux.rs` and `tests/like_xterm.rs` hold the result.

use std::ops::RangeInclusive;

use rio_vt::ansi::mode::{Mode as AnsiMode, NamedPrivateMode, PrivateMode};
use rio_vt::ansi::{
    ClearMode, CursorShape, KeyboardModes, KeyboardModesApplyBehavior, LineClearMode,
    TabulationClearMode,
};
use rio_vt::config::colors::ColorRgb;
use rio_vt::crosswords::attr::Attr;
use rio_vt::crosswords::pos::{CharsetIndex, Column, Line as Row, StandardCharset};
use rio_vt::crosswords::square::Hyperlink;
use rio_vt::crosswords::{Crosswords, CrosswordsSize, Mode};
use rio_vt::performer::handler::Handler;

use super::replies::Outbox;
use super::simple;

const ORIGIN: PrivateMode = PrivateMode::Named(NamedPrivateMode::Origin);
const COLUMNS: PrivateMode = PrivateMode::Named(NamedPrivateMode::ColumnMode);
const AUTOWRAP: PrivateMode = PrivateMode::Named(NamedPrivateMode::LineWrap);
const ALTERNATE: PrivateMode = PrivateMode::Named(NamedPrivateMode::SwapScreenAndSetRestoreCursor);
const SAVED_CURSOR: PrivateMode = PrivateMode::Unknown(1048);
const WHERE_IS_THE_CURSOR: usize = 6;

pub(super) struct Corrected {
    pub(super) term: Crosswords<Outbox>,
    outbox: Outbox,
    /// The rows that scroll. The grid keeps its own copy private.
    margins: RangeInclusive<Row>,
    extras: CursorExtras,
    /// For the main screen and the alternate one.
    saved: [CursorExtras; 2],
}

/// What xterm saves with the cursor, and the grid does not.
#[derive(Clone, Copy, Default)]
struct CursorExtras {
    /// Origin mode. The grid is never told of it, since it would add the margin to relative moves too.
    counts_from_margin: bool,
    charset: CharsetIndex,
}

impl Corrected {
    pub(super) fn new(term: Crosswords<Outbox>, outbox: Outbox) -> Self {
        let margins = Row(0)..=term.bottommost_line();
        Self { term, outbox, margins, extras: Default::default(), saved: Default::default() }
    }

    pub(super) fn resize(&mut self, size: CrosswordsSize) {
        let before = (self.term.columns(), self.term.screen_lines());
        self.term.resize(size);
        if before != (self.term.columns(), self.term.screen_lines()) {
            self.margins = self.all_rows();
        }
    }

    fn all_rows(&self) -> RangeInclusive<Row> {
        Row(0)..=self.term.bottommost_line()
    }

    /// The rows that the cursor can be put in. Programs count from the first.
    fn reach(&self) -> RangeInclusive<Row> {
        if self.extras.counts_from_margin { self.margins.clone() } else { self.all_rows() }
    }

    fn row(&self) -> Row {
        self.term.grid.cursor.pos.row
    }

    fn column(&self) -> Column {
        self.term.grid.cursor.pos.col
    }

    fn columns_left(&self) -> usize {
        self.term.columns() - self.column().0
    }

    fn is_alternate(&self) -> bool {
        self.term.mode().contains(Mode::ALT_SCREEN)
    }

    /// After a character in the last column, the next one would begin a new row.
    fn cancel_wrap(&mut self) {
        self.term.grid.cursor.should_wrap = false;
    }

    fn home(&mut self) {
        self.goto(Row(0), Column(0));
    }

    fn switch(&mut self, mode: PrivateMode, is_on: bool) {
        match mode {
            ORIGIN => {
                self.extras.counts_from_margin = is_on;
                return self.home();
            }
            SAVED_CURSOR if is_on => self.save_cursor_position(),
            SAVED_CURSOR => self.restore_cursor_position(),
            COLUMNS => self.margins = self.all_rows(),
            // A row that was filled without wrapping must not wrap once that is turned on.
            AUTOWRAP if !self.term.mode().contains(Mode::LINE_WRAP) => self.cancel_wrap(),
            ALTERNATE if is_on && !self.is_alternate() => self.saved[0] = self.extras,
            ALTERNATE if !is_on && self.is_alternate() => self.take_extras(self.saved[0]),
            _ => {}
        }
        if is_on { self.term.set_private_mode(mode) } else { self.term.unset_private_mode(mode) }
    }

    fn take_extras(&mut self, extras: CursorExtras) {
        self.extras = extras;
        self.term.set_active_charset(extras.charset);
    }
}

/// The methods that the grid has right.
macro_rules! pass_on {
    ($($method:ident($($argument:ident: $kind:ty),*);)*) => {$(
        #[inline]
        fn $method(&mut self, $($argument: $kind),*) {
            Handler::$method(&mut self.term, $($argument),*);
        }
    )*};
}

impl Handler for Corrected {
    #[inline]
    fn input(&mut self, character: char) {
        if !simple::write(&mut self.term, character) {
            self.term.input(character);
        }
    }

    fn goto(&mut self, row: Row, column: Column) {
        let (first, last) = self.reach().into_inner();
        self.term.goto((first + row).min(last), column);
    }

    fn goto_line(&mut self, row: Row) {
        self.goto(row, self.column());
    }

    /// A margin stops the cursor, unless that is past it already.
    fn move_up(&mut self, rows: usize) {
        let top = Some(*self.margins.start()).filter(|&top| top <= self.row());
        self.term.goto((self.row() - rows).max(top.unwrap_or(Row(0))), self.column());
    }

    fn move_down(&mut self, rows: usize) {
        let bottom = Some(*self.margins.end()).filter(|&bottom| bottom >= self.row());
        let last = bottom.unwrap_or(self.term.bottommost_line());
        self.term.goto((self.row() + rows).min(last), self.column());
    }

    fn move_up_and_cr(&mut self, rows: usize) {
        self.move_up(rows);
        self.carriage_return();
    }

    fn move_down_and_cr(&mut self, rows: usize) {
        self.move_down(rows);
        self.carriage_return();
    }

    #[inline]
    fn linefeed(&mut self) {
        self.cancel_wrap();
        self.term.newline();
    }

    fn reverse_index(&mut self) {
        self.cancel_wrap();
        self.term.reverse_index();
    }

    /// A tab in the last column stays there.
    fn put_tab(&mut self, count: u16) {
        if !self.term.grid.cursor.should_wrap {
            self.term.put_tab(count);
        }
    }

    fn move_backward_tabs(&mut self, count: u16) {
        self.cancel_wrap();
        for _ in 0..usize::from(count).min(self.column().0) {
            let from = self.column();
            self.term.move_backward_tabs(1);
            if self.column() == from {
                return self.carriage_return();
            }
        }
    }

    fn insert_blank(&mut self, count: usize) {
        self.cancel_wrap();
        self.term.insert_blank(count);
    }

    fn erase_chars(&mut self, count: Column) {
        self.cancel_wrap();
        self.term.erase_chars(count);
    }

    /// With a count past the end of the row, the grid would erase to the left of the cursor.
    fn delete_chars(&mut self, count: usize) {
        self.cancel_wrap();
        self.term.delete_chars(count.min(self.columns_left()));
    }

    fn insert_blank_lines(&mut self, count: usize) {
        if self.margins.contains(&self.row()) {
            self.term.insert_blank_lines(count);
            self.carriage_return();
        }
    }

    fn delete_lines(&mut self, count: usize) {
        if self.margins.contains(&self.row()) {
            self.term.delete_lines(count);
            self.carriage_return();
        }
    }

    fn clear_screen(&mut self, mode: ClearMode) {
        // The grid misses the first row when it erases upwards from the second.
        let misses_a_row = matches!(mode, ClearMode::Above) && self.row() == Row(1);
        self.cancel_wrap();
        self.term.clear_screen(mode);
        if misses_a_row {
            self.term.grid.reset_region(..Row(1));
        }
    }

    /// Erasing to the right spares a character that has just filled the row, as in tmux. xterm erases
    /// it, and so loses a letter of each line of `grep --color` that is as long as the row.
    fn clear_line(&mut self, mode: LineClearMode) {
        if !matches!(mode, LineClearMode::Right) {
            self.cancel_wrap();
        }
        self.term.clear_line(mode);
    }

    fn set_scrolling_region(&mut self, top: usize, bottom: Option<usize>) {
        let bottom = bottom.unwrap_or(usize::MAX).min(self.term.screen_lines());
        if top < bottom {
            self.term.set_scrolling_region(top, Some(bottom));
            self.margins = Row::from(top - 1)..=Row::from(bottom - 1);
            self.home();
        }
    }

    fn decaln(&mut self) {
        self.extras.counts_from_margin = false;
        self.set_scrolling_region(1, None);
        self.term.decaln();
    }

    fn set_active_charset(&mut self, charset: CharsetIndex) {
        self.take_extras(CursorExtras { charset, ..self.extras });
    }

    fn save_cursor_position(&mut self) {
        self.saved[usize::from(self.is_alternate())] = self.extras;
        self.term.save_cursor_position();
    }

    fn restore_cursor_position(&mut self) {
        self.take_extras(self.saved[usize::from(self.is_alternate())]);
        self.term.restore_cursor_position();
    }

    fn reset_state(&mut self) {
        (self.margins, self.extras, self.saved) =
            (self.all_rows(), Default::default(), Default::default());
        self.term.reset_state();
    }

    fn set_private_mode(&mut self, mode: PrivateMode) {
        self.switch(mode, true);
    }

    fn unset_private_mode(&mut self, mode: PrivateMode) {
        self.switch(mode, false);
    }

    fn report_private_mode(&mut self, mode: PrivateMode) {
        match mode {
            ORIGIN if self.extras.counts_from_margin => self.outbox.reply_in_turn("\x1b[?6;1$y"),
            _ => self.term.report_private_mode(mode),
        }
    }

    fn device_status(&mut self, question: usize) {
        if question != WHERE_IS_THE_CURSOR {
            return self.term.device_status(question);
        }
        let row = (self.row().0 - self.reach().start().0).max(0);
        self.outbox.reply_in_turn(&format!("\x1b[{};{}R", row + 1, self.column().0 + 1));
    }

    pass_on! {
        input_ascii_str(text: &str);
        terminal_attribute(attribute: Attr);
        configure_charset(index: CharsetIndex, charset: StandardCharset);
        set_hyperlink(link: Option<Hyperlink>);

        goto_col(column: Column);
        move_forward(columns: Column);
        move_backward(columns: Column);
        backspace();
        carriage_return();
        move_forward_tabs(count: u16);
        set_horizontal_tabstop();
        set_tabs(interval: u16);
        clear_tabs(mode: TabulationClearMode);
        scroll_up(rows: usize);
        scroll_down(rows: usize);

        set_mode(mode: AnsiMode);
        unset_mode(mode: AnsiMode);
        set_cursor_style(shape: Option<CursorShape>, blinks: bool);
        set_keypad_application_mode();
        unset_keypad_application_mode();
        set_modify_other_keys(level: u8);
        set_keyboard_mode(mode: KeyboardModes, how: KeyboardModesApplyBehavior);
        push_keyboard_mode(mode: KeyboardModes);
        pop_keyboard_modes(count: u16);

        bell();
        set_title(title: Option<String>);
        push_title();
        pop_title();
        set_color(index: usize, color: ColorRgb);
        reset_color(index: usize);

        dynamic_color_sequence(prefix: String, index: usize, terminator: &str);
        identify_terminal(intermediate: Option<char>);
        report_version();
        report_mode(mode: AnsiMode);
        report_keyboard_mode();
        text_area_size_pixels();
        text_area_size_chars();
        cells_size_pixels();
    }
}
