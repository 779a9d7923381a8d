//! A story in the forms that people share.

mod text;

pub use text::{Styling, ending, printable, text};
