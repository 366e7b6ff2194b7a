//! The commands that need no server, through the binary.

mod authoring;
mod bench;
mod files;
mod run;
mod scripts;
mod synctest;
