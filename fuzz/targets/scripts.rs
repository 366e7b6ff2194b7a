#![no_main]

phalanx_fuzz::target!(SCRIPTS);
