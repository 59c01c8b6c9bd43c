/**
 * Brings tables and files back: from the trash, and from Cloud Storage's soft delete. Nothing here
 * deletes a table's file.
 */
package dev.lakerail.guard.recovery;
