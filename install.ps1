# Installs Conductor and starts its set-up. The argument is anything that npm can install:
# a package name, a git URL or a tarball.
param([string]$Package = 'durable-conductor')
$ErrorActionPreference = 'Stop'

if (-not (Get-Command node -ErrorAction SilentlyContinue) -or [version](node -p 'process.versions.node') -lt [version]'26.0') {
  throw 'Conductor needs Node 26 or later: https://nodejs.org'
}

# Packed first, since npm cannot build a package from git during a global install.
$packed = New-Item -ItemType Directory (Join-Path $env:TEMP (New-Guid))
npm pack --loglevel warn --pack-destination $packed.FullName $Package
if ($LASTEXITCODE -eq 0) { npm install --global (Get-ChildItem $packed).FullName }
Remove-Item -Recurse $packed
if ($LASTEXITCODE -ne 0) { throw 'npm could not install Conductor.' }
& (Join-Path (npm prefix --global) 'conductor.cmd') setup
