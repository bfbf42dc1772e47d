// Warns of a launch that ends only because cusim admits more blocks than its device holds.
#pragma once

struct Grid;

// The program has been told how many multiprocessors there are. Thread-safe.
void residency_note_size_query(void);

// The device is full, all of its blocks spin, and one more is about to be admitted.
void residency_note_excess(struct Grid *grid);

// The launch has ended.
void residency_judge(struct Grid *grid);
