// SPDX-License-Identifier: MIT
// Draws the treemap, and sorts and filters tables. Names only ever become text nodes.
'use strict';

/** @typedef {{x: number, y: number, width: number, height: number}} Box */

const PAGE_ROWS = 15;
const MORE_ROWS = 500;
const HEADING_PIXELS = 22;
const SIZE_PIXELS = 74;
const FRAME_PIXELS = 3;
const SMALLEST_TILE_AREA = 16;
const NESTED_LEVELS = 2;

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {string} [text]
 */
function make(tag, text = '') {
	const element = document.createElement(tag);
	element.textContent = text;
	return element;
}

/** @param {number[]} numbers */
const sum = numbers => numbers.reduce((a, b) => a + b, 0);

/** @param {string} id */
const byId = id => /** @type {HTMLElement} */ (document.getElementById(id));

/** @param {HTMLElement} part */
const bytesOf = part => Number(part.dataset.bytes);

/** @param {HTMLElement} part */
const partsOf = part => /** @type {HTMLElement[]} */ ([...part.children])
	.sort((a, b) => bytesOf(b) - bytesOf(a));

/**
 * Divides a box among sizes, largest first, in strips that keep each piece near to a square.
 * @param {number[]} sizes
 * @param {Box} box
 */
function squarify(sizes, {x, y, width, height}) {
	const scale = width * height / sum(sizes);
	const areas = sizes.map(size => size * scale);
	/** @type {Box[]} */
	const boxes = [];

	for (let first = 0, end = 0; first < areas.length; first = end) {
		const upright = width >= height;
		const side = upright ? height : width;
		let area = 0;

		for (let worst = Infinity; end < areas.length; end++) {
			const square = ((area + areas[end]) / side) ** 2;
			const ratio = Math.max(areas[first] / square, square / areas[end]);
			if (ratio > worst)
				break;
			worst = ratio;
			area += areas[end];
		}
		const depth = area / side;
		for (let i = first, along = 0; i < end; along += areas[i++] / depth)
			boxes.push(upright ?
				{x, y: y + along, width: depth, height: areas[i] / depth} :
				{x: x + along, y, width: areas[i] / depth, height: depth});
		if (upright) {
			x += depth;
			width -= depth;
		} else {
			y += depth;
			height -= depth;
		}
	}
	return boxes;
}

class Treemap {
	/** @param {HTMLElement} root */
	constructor(root) {
		this.root = root;
		this.shown = root;
		this.area = byId('tiles');
		this.usedOnly = /** @type {HTMLInputElement} */ (byId('used'));
		/** @type {Map<HTMLElement, HTMLElement>} the outermost tiles, by their parts */
		this.tiles = new Map();
		this.area.addEventListener('mouseleave', () => this.describe(this.shown));
		byId('map').addEventListener('keydown', event => this.press(event));
		this.usedOnly.addEventListener('change', () => this.draw());
		new ResizeObserver(() => this.draw()).observe(this.area);
		this.draw();
	}

	/** @param {HTMLElement} part */
	ancestry(part) {
		const parts = [part];
		while (parts[0].parentElement)
			parts.unshift(parts[0].parentElement);
		return parts;
	}

	/** @param {HTMLElement} part */
	describe(part) {
		const share = 100 * bytesOf(part) / bytesOf(this.root);
		const facts = [
			part.dataset.size,
			`${bytesOf(part).toLocaleString('en')} bytes`,
			`${share < 0.1 ? '<0.1' : share.toFixed(1)}% of RAM`,
			part.dataset.note,
		];
		byId('pointed').replaceChildren(make('strong', part.dataset.name),
			...facts.filter(Boolean).map(fact => make('span', fact)));
	}

	/**
	 * @param {HTMLElement} part
	 * @param {Box} box
	 * @param {number} level
	 */
	makeTile(part, box, level) {
		const tile = make('div');
		const inner = {
			x: FRAME_PIXELS,
			y: HEADING_PIXELS,
			width: box.width - 2 * FRAME_PIXELS,
			height: box.height - HEADING_PIXELS - FRAME_PIXELS,
		};
		const opened = part.firstElementChild && level < NESTED_LEVELS &&
			Math.min(inner.width / 2, inner.height) > HEADING_PIXELS;

		tile.className = `tile level${level} ${part.className} ${opened ? 'opened' : ''}`;
		Object.assign(tile.style, {left: `${box.x}px`, top: `${box.y}px`,
			width: `${box.width}px`, height: `${box.height}px`});
		if (box.width > 2 * HEADING_PIXELS && box.height > HEADING_PIXELS - 4) {
			const label = tile.appendChild(make('p'));
			label.append(make('span', part.dataset.name));
			if (box.width > SIZE_PIXELS && (opened || box.height > 2 * HEADING_PIXELS))
				label.append(make('small', part.dataset.size));
		}
		if (opened)
			this.fill(tile, part, inner, level + 1);
		tile.addEventListener('mouseover', event => {
			event.stopPropagation();
			this.describe(part);
		});
		return tile;
	}

	/**
	 * What is too small to see shares one tile.
	 * @param {HTMLElement} parent
	 * @param {HTMLElement} whole
	 * @param {Box} box
	 * @param {number} level
	 */
	fill(parent, whole, box, level) {
		const parts = partsOf(whole)
			.filter(part => !this.usedOnly.checked || part.className !== 'free');
		const least = sum(parts.map(bytesOf)) * SMALLEST_TILE_AREA / box.width / box.height;
		const sizes = parts.map(bytesOf).filter(bytes => bytes >= least);
		const small = sum(parts.slice(sizes.length).map(bytesOf));

		squarify(small ? [...sizes, small] : sizes, box).forEach((place, i) => {
			const part = i < sizes.length ? parts[i] : this.gather(parts.slice(i));
			const tile = parent.appendChild(this.makeTile(part, place, level));
			if (!level)
				this.activate(tile, part);
		});
	}

	/** @param {HTMLElement[]} parts */
	gather(parts) {
		const part = make('div');
		const bytes = sum(parts.map(bytesOf));

		if (parts.length === 1)
			return parts[0];
		part.className = 'rest';
		Object.assign(part.dataset, {name: `${parts.length} smaller`, bytes});
		return part;
	}

	/**
	 * @param {HTMLElement} tile
	 * @param {HTMLElement} part
	 */
	activate(tile, part) {
		this.tiles.set(part, tile);
		tile.tabIndex = this.tiles.size === 1 ? 0 : -1;
		tile.setAttribute('role', 'button');
		tile.setAttribute('aria-label', [part.dataset.name, part.dataset.size].join(' '));
		tile.addEventListener('focus', () => this.describe(part));
		if (part.firstElementChild) {
			tile.classList.add('zooms');
			tile.addEventListener('click', () => this.zoom(part));
		}
	}

	draw() {
		const path = this.ancestry(this.shown);
		const {width, height} = this.area.getBoundingClientRect();

		this.tiles.clear();
		this.area.replaceChildren();
		this.area.className = path[1] ? path[1].className : '';
		this.fill(this.area, this.shown, {x: 0, y: 0, width, height}, 0);
		byId('path').replaceChildren(...path.map(part => {
			const step = make('button', part.dataset.name);
			step.addEventListener('click', () => this.zoom(part));
			return step;
		}));
		this.describe(this.shown);
	}

	/** @param {HTMLElement} part */
	zoom(part) {
		const left = this.ancestry(this.shown).find(step => step.parentElement === part);
		this.shown = part;
		this.draw();
		const [first] = this.tiles.values();
		(left && this.tiles.get(left) || first || this.area).focus({preventScroll: true});
	}

	/** @param {KeyboardEvent} event */
	press(event) {
		const tiles = [...this.tiles.values()];
		const at = tiles.findIndex(tile => tile === event.target);
		const forward = ['ArrowRight', 'ArrowDown'].includes(event.key);

		if (['Escape', 'Backspace'].includes(event.key) && this.shown.parentElement)
			this.zoom(this.shown.parentElement);
		else if (at < 0 || event.altKey)
			return;
		else if (['Enter', ' '].includes(event.key))
			tiles[at].click();
		else if (event.key.startsWith('Arrow'))
			tiles[(at + (forward ? 1 : tiles.length - 1)) % tiles.length].focus();
		else
			return;
		event.preventDefault();
	}
}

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
		const wanted = this.filter.value.toLowerCase();
		const rows = this.rows.filter(row => !wanted || [...row.cells]
			.some(cell => String(cell.textContent).toLowerCase().includes(wanted)));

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

document.documentElement.className = 'scripted';
document.addEventListener('DOMContentLoaded', () => {
	const parts = document.querySelector('template');

	for (const section of document.querySelectorAll('section')) {
		const link = make('a', String(section.children[0].textContent));
		link.href = `#${section.id}`;
		byId('contents').append(link);
	}
	for (const table of document.querySelectorAll('table'))
		if (table.className === 'rows')
			new Table(table);
	for (const moment of document.querySelectorAll('.moment'))
		moment.addEventListener('mouseover', () => {
			byId('pointed').textContent = moment.textContent;
		});
	if (parts)
		new Treemap(/** @type {HTMLElement} */ (parts.content.firstElementChild));
});
