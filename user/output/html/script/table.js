// SPDX-License-Identifier: MIT
// Sorts, filters and pages a table.
/// <reference path="elements.js" />
/* global make */
/* exported Table */
'use strict';

const PAGE_ROWS = 15;
const MORE_ROWS = 500;

/** Only the rows in sight are in the document, which keeps a table of thousands quick. */
class Table {
	/** @param {HTMLTableElement} table */
	constructor(table) {
		this.body = table.tBodies[0];
		this.rows = [...this.body.rows];
		this.headings = [...table.querySelectorAll('th')];
		this.limit = PAGE_ROWS;
		this.filter = Object.assign(make('input'), {type: 'search', placeholder: 'Filter'});
		this.count = make('span');
		this.count.setAttribute('aria-live', 'polite');
		this.more = make('button', 'Show more');

		this.filter.setAttribute('aria-label', 'Filter');
		this.filter.addEventListener('input', () => this.show());
		this.more.addEventListener('click', () => {
			this.limit += MORE_ROWS;
			this.show();
		});
		for (const heading of this.headings)
			heading.addEventListener('click', () => this.sort(heading));
		if (this.rows.length > PAGE_ROWS) {
			const section = /** @type {HTMLElement} */ (table.closest('section'));
			const foot = section.appendChild(make('p'));
			foot.className = 'foot';
			foot.append(this.count, this.more);
			section.prepend(this.filter);
		}
		this.show();
		table.classList.add('ready');
	}

	show() {
		const words = this.filter.value.toLowerCase().split(/\s+/).filter(Boolean);
		const rows = this.rows.filter(row => words.every(word => [...row.cells]
			.some(cell => String(cell.textContent).toLowerCase().includes(word))));

		this.body.replaceChildren(...rows.slice(0, this.limit));
		this.count.textContent = `${this.body.rows.length} of ${rows.length} rows`;
		this.more.hidden = rows.length <= this.limit;
	}

	/**
	 * Amounts descend at first, and the rest ascend. What is unknown is last either way.
	 * @param {HTMLTableCellElement} heading
	 */
	sort(heading) {
		const before = heading.getAttribute('aria-sort');
		const descend = before ? before === 'ascending' : heading.className === 'amount';
		const {compare} = new Intl.Collator('en', {numeric: true});
		const keyed = this.rows.map(row => {
			const cell = row.cells[heading.cellIndex];
			const text = cell.title || String(cell.textContent);
			const number = heading.className === 'text' ? 0 : parseFloat(text);
			return {row, text, number, unknown: Number(text === '-' || isNaN(number))};
		});

		keyed.sort((a, b) => a.unknown - b.unknown ||
			(descend ? -1 : 1) * (a.number - b.number || compare(a.text, b.text)));
		this.rows = keyed.map(({row}) => row);
		for (const other of this.headings)
			other.removeAttribute('aria-sort');
		heading.setAttribute('aria-sort', descend ? 'descending' : 'ascending');
		this.show();
	}
}
